"""An action lands where it was aimed, or says why not."""

# ruff: noqa: E501 - pages are written in place

import pytest

from tests.page.helpers import failure, ref

FAR = '<div style="height: 4000px"></div>'
HIT = "onclick=\"top.postMessage('hit', '*')\""
HEAR = "<script>onmessage = (event) => document.title = event.data</script>"


def test_a_link_several_screens_down_is_scrolled_to_and_clicked(session, site, show):
    target = site.page("<title>Arrived</title>")
    step = session.click(ref(show(f'{FAR}<a href="{target}">Next</a>'), "Next"))
    assert (step.url, step.title, step.settled) == (target, "Arrived", True)


def test_a_button_under_a_banner_gets_no_click_and_the_banner_is_named(session, show):
    view = show(
        """<button onclick="document.title = 'bought'">Buy</button>
        <div role=dialog aria-label=Cookies style="position: fixed; inset: 0" onclick="document.title = 'banner'">
          <button onclick="event.stopPropagation(); this.parentNode.remove()">Accept</button></div>"""
    )
    step = session.act([{"type": "click", "ref": ref(view, "Buy")}])
    assert (step.failure.code, step.title) == ("covered", "")
    assert f'is under dialog "Cookies" [ref={ref(view, "Cookies")}]' in step.failure.message
    session.click(ref(step.failure.message.split("which has")[1], "Accept"))
    assert session.click(ref(view, "Buy")).title == "bought"


def test_a_modal_dialog_covers_the_page(session, show):
    view = show(
        "<button>Behind</button><dialog aria-label=Sure>Sure?</dialog><script>document.querySelector('dialog').showModal()</script>"
    )
    assert 'under dialog "Sure"' in failure(session, "click", ref=ref(view, "Behind")).message


def test_a_cover_that_appears_on_hover_takes_no_click(session, show):
    show(
        """<button id=b onmouseover="c.hidden = false" onclick="document.title = 'button'">Go</button>
        <div id=c hidden style="position: fixed; inset: 0" onclick="document.title = 'advert'">Advert</div>"""
    )
    step = session.act([{"type": "click", "selector": "#b"}])
    assert (step.failure.code, step.title) == ("covered", "")


@pytest.mark.parametrize(
    "html",
    [
        f'<header style="position: fixed; top: 0; left: 0; right: 0; height: 450px"></header>{FAR}<button id=t HIT>Go</button>{FAR}',
        f'<div style="height: 80px; overflow: auto">{FAR}<button id=t HIT>Go</button></div>',
        '<p style="width: 90px">Some words <a id=t href="#" HIT>that wrap here</a> and go on</p>',
        '<a id=t href="#" style="display: contents" HIT><span>Go</span></a>',
        '<div id=t HIT style="width: 600px; text-align: center">Row <button onclick="event.stopPropagation()" style="width: 300px">Delete</button></div>',
        f'<html style="scroll-behavior: smooth">{FAR}<button id=t HIT>Go</button>',
        "<svg width=60 height=60><circle id=t cx=30 cy=30 r=20 HIT /></svg>",
    ],
    ids=["sticky header", "pane", "wrapped", "no box", "row with a button", "smooth scrolling", "svg"],
)
def test_awkward_targets_are_hit(session, show, html):
    show(html.replace("HIT", HIT) + HEAR)
    assert session.click("#t").title == "hit"


@pytest.mark.parametrize("other", [False, True], ids=["same site", "cross-site"])
def test_a_button_in_an_offset_scaled_and_nested_frame_is_hit(session, site, show, other):
    inner = site.page(f'{FAR}<button style="margin-left: 90px" onclick="this.textContent = `Paid`">Pay</button>')
    middle = site.page(
        f'<iframe src="{inner}" style="margin: 30px; border: 9px solid; padding: 7px"></iframe>', other=other
    )
    view = show(
        f'{FAR}<iframe src="{middle}" width=500 height=300 style="margin-left: 333px; transform: scale(.7)"></iframe>'
    )
    assert 'button "Paid"' in session.click(ref(view, "Pay")).snapshot


def test_a_cover_in_the_parent_protects_a_frame(session, site, show):
    inner = site.page("<button>Pay</button>", other=True)
    view = show(f'<iframe src="{inner}"></iframe><div style="position: fixed; inset: 0">Wait</div>')
    assert failure(session, "click", ref=ref(view, "Pay")).code == "covered"


def test_coordinates_and_keys_reach_a_cross_site_frame(session, site, show):
    inner = site.page(
        '<input aria-label=Card style="position: fixed; inset: 0; width: 60px; height: 30px">', other=True
    )
    show(f'<iframe src="{inner}" style="position: fixed; left: 400px; top: 300px"></iframe>')
    step = session.act([{"type": "click", "x": 420, "y": 315}, {"type": "type", "text": "4242"}], screenshot=True)
    assert "]: 4242" in step.snapshot
    assert step.screenshot.startswith("/9j/")


def test_each_way_of_missing_has_its_own_code(session, show):
    show(
        "<button disabled id=off>Off</button><button hidden id=unseen>x</button><i>a</i><i>b</i><p aria-disabled=true role=button>No</p>"
    )
    codes = {
        "#off": "disabled",
        "p": "disabled",
        "#unseen": "not_visible",
        "i": "ambiguous",
        "#none": "not_found",
        "a[": "invalid_request",
    }
    assert {selector: failure(session, "click", selector=selector).code for selector in codes} == codes
    assert failure(session, "click", ref="e999").code == "not_found"
    assert "1280 by 720" in failure(session, "click", x=5000, y=5).message


def test_a_batch_stops_when_its_first_target_is_gone(session, show):
    view = show("<input aria-label=Name><button onclick=\"document.title = 'sent'\">Send</button>")
    session.evaluate("document.querySelector('input').remove()")
    step = session.act(
        [{"type": "fill", "ref": ref(view, "Name"), "text": "x"}, {"type": "click", "ref": ref(view, "Send")}]
    )
    assert ([result.ok for result in step.results], step.failure.code, step.title) == ([False], "stale_ref", "")


def test_buttons_counts_and_modifiers_arrive_as_trusted_events(session, show):
    show(
        """<button>Go</button><script>seen = []; for (const type of ['click', 'dblclick', 'contextmenu'])
        addEventListener(type, (e) => { e.preventDefault(); seen.push([type, e.shiftKey, e.isTrusted].join()) })</script>"""
    )
    session.click("button", count=2)
    session.click("button", button="right")
    session.click("button", modifiers=["shift"])
    session.act([{"type": "mouse_down", "selector": "button"}, {"type": "mouse_up"}])
    plain = "click,false,true"
    assert session.evaluate("seen") == [
        plain,
        plain,
        "dblclick,false,true",
        "contextmenu,false,true",
        "click,true,true",
        plain,
    ]


def test_hover_opens_a_menu(session, show):
    view = show(
        "<style>a { display: none } div:hover a { display: block }</style><div><button>Menu</button><a href=/x>Item</a></div>"
    )
    assert "Item" not in view
    assert 'link "Item"' in session.hover("button").snapshot


def test_drag_works_for_native_and_for_scripted_dragging(session, show):
    show(
        """<div id=a draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
        <div id=b style="margin-top: 200px; height: 50px" ondragover="event.preventDefault()"
             ondrop="event.preventDefault(); document.title = event.dataTransfer.getData('text')">Done</div>
        <input type=range value=0 style="position: fixed; left: 100px; top: 400px; width: 200px; margin: 0">"""
    )
    assert session.drag("#a", "#b").title == "card"
    session.drag((108, 408), (400, 408))
    assert session.evaluate("document.querySelector('input').value") == "100"


def test_scroll_says_whether_it_moved(session, show):
    show(f"<p>Top</p>{FAR}<p id=end>End</p>")
    assert session.scroll(dy=300).results[0].value | {"max_y": 0} == {
        "moved": True,
        "x": 0,
        "y": 300,
        "max_x": 0,
        "max_y": 0,
    }
    assert session.scroll((200, 200), dy=100).results[0].value["y"] == 400
    assert session.scroll("#end").results[0].value["moved"]
    assert not session.scroll(dy=500).results[0].value["moved"]


def test_a_native_select_can_be_used_by_pictures_and_coordinates(session, show):
    show('<select onchange="document.title = this.value"><option>Red<option>Green<option>Blue</select>')
    before = session.screenshot(clip=(0, 40, 200, 100))
    session.click((20, 18))
    assert session.screenshot(clip=(0, 40, 200, 100)) != before
    x, y = session.evaluate(
        "(box => [box.x + 20, box.y + 8])(document.querySelectorAll('option')[2].getBoundingClientRect())"
    )
    assert session.click((x, y)).title == "Blue"
    view = session.click("select").snapshot
    assert session.click(ref(view, 'option "Green"')).title == "Green"
