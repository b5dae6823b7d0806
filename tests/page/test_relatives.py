"""Frames, races and odd markup that real sites bring."""

# ruff: noqa: E501 - pages are written in place

import pytest

from tests.page.helpers import bare, failure, never, ref, slowly


def test_a_click_in_a_cross_site_frame_just_after_load_always_lands(session, site, show):
    inner = site.page("<button onclick=\"this.textContent = 'Paid'\">Pay</button>", other=True)
    for _ in range(8):
        assert (
            "Paid" in session.click(ref(show(f'<iframe src="{inner}" style="margin: 99px"></iframe>'), "Pay")).snapshot
        )


def test_a_frame_that_moves_between_sites_is_followed(session, site, show):
    home = site.page("<input aria-label=Home>")
    away = site.page(f'<a href="{home}">Return</a>', other=True)
    view = show(f"""<iframe src="{site.page(f'<a href="{away}">Leave</a>')}"></iframe>""")
    leave = ref(view, "Leave")
    view = session.click(ref(session.click(leave).snapshot, "Return")).snapshot
    assert "]: x" in session.fill(ref(view, "Home"), "x").snapshot
    assert failure(session, "click", ref=leave).code == "stale_ref"


def test_a_frame_that_never_loads_does_not_hide_the_page(session, site, show):
    view = show(f'<button>Go</button><iframe src="{site.route(never, other=True)}"></iframe>')
    assert session.click(ref(view, "Go")).settled


def test_what_a_frames_message_starts_in_its_parent_is_waited_for(session, site, show):
    inner = site.page("<button onclick=\"parent.postMessage(0, '*')\">Pay</button>", other=True)
    show(
        f"""<iframe src="{inner}"></iframe><script>onmessage = async () => document.body.append(await (await fetch('{site.route(slowly("Thanks", 0.1))}')).text())</script>"""
    )
    for count in range(1, 6):
        assert session.click("button").snapshot.count("Thanks") == count


def test_an_editor_written_into_a_frame(session, show):
    view = show(
        "<iframe id=f></iframe><script>const d = f.contentDocument; d.open(); d.write('<body>Old'); d.close(); d.designMode = 'on'</script>"
    )
    assert "]: New" in session.fill(ref(view, "textbox"), "New").snapshot


def test_a_rewritten_document_still_settles(session, show):
    show("Old")
    session.evaluate(
        """document.write(`<button onclick="setTimeout(() => this.textContent = 'Late', 100)">Go</button>`); document.close()"""
    )
    assert "Late" in session.click("button").snapshot


def test_framesets_image_maps_and_documents_that_are_not_html(session, site, show):
    target = site.route(slowly('{"a": 1}', 0, "application/json"))
    image = site.route(
        slowly(
            '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><text y="20">Drawn</text></svg>',
            0,
            "image/svg+xml",
        )
    )
    mapped = site.page(
        f'<img src="{image}" width=99 height=99 usemap=#m><map name=m><area alt=North target=_top coords=60,60,90,90 href="{target}"></map>'
    )
    view = show(f'<frameset cols="*"><frame src="{mapped}"></frameset>')
    assert '{"a": 1}' in session.click(ref(view, "North")).snapshot
    assert "Drawn" in session.navigate(image).snapshot
    assert session.content().content == "Drawn"


def test_fields_named_like_dom_properties_break_nothing(session, show):
    names = ["id", "action", "children", "parentNode", "style", "attributes", "title", "role"]
    view = show(
        f"<form>{''.join(f'<input name={name} aria-label={name}>' for name in names)}</form><img name=title><button>After</button>"
    )
    assert view.count("textbox") == len(names)
    assert session.fill(ref(view, '"parentNode"'), "x").ok
    assert session.click(ref(view, "After")).ok


def test_a_page_that_replaces_built_ins_and_forbids_scripts_is_still_driven(session, show):
    show(
        "<button onclick=\"this.textContent = 'Done'\">Go</button><script>Array.prototype.map = JSON.stringify = Promise = document.querySelectorAll = null</script>"
    )
    assert "Done" in session.click("button").snapshot
    show("<input aria-label=Name>", headers={"Content-Security-Policy": "default-src 'none'; sandbox"})
    assert bare(session.fill("input", "x").snapshot) == '- textbox "Name" [ref]: x'


def test_a_code_typed_across_boxes_that_pass_the_focus_on(session, show):
    show("<input maxlength=1 oninput='this.nextSibling?.focus()'>" * 4)
    session.type("1234", "input:first-child")
    assert session.evaluate("[...document.querySelectorAll('input')].map((box) => box.value)") == list("1234")


def test_a_long_text_is_filled_whole(session, show):
    show("<textarea></textarea>")
    session.fill("textarea", "A line of a long text.\n" * 3000, timeout_ms=20_000)
    assert session.evaluate("document.querySelector('textarea').value.length") == 69_000


@pytest.mark.parametrize("way", ["insert_text", "paste"])
def test_a_long_text_replaces_the_selection_and_the_page_hears_of_it(session, show, way):
    show("<textarea id=area oninput='heard = value'>before OLD after</textarea>")
    session.evaluate("area.focus(), area.setSelectionRange(7, 10)")
    text = "A line of a long text.\n" * 3000 + "😀"
    if way == "paste":
        session.clipboard(text)
        session.press("Control+v")
    else:
        session.insert_text(text)
    session.type("!")
    assert session.evaluate("heard") == f"before {text}! after"


def test_a_dialog_in_the_middle_of_typing_is_not_a_success(session, show):
    show("<input oninput='alert(1)'>")
    assert failure(session, "type", selector="input", text="abc").code == "dialog_open"
