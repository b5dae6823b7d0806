"""Fields end up holding what was asked for, or the action fails."""

# ruff: noqa: E501 - pages are written in place

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_node.page.input.keys import parse_chord
from cellwright_wire.errors import CellwrightError
from tests.page.helpers import bare, failure, ref

TEXT = 'Привет, 世界 👩‍👩‍👧 é\nA second "line" <&>'


def value(session, selector):
    return session.evaluate(f"document.querySelector({selector!r}).value")


def test_any_script_and_a_newline_by_fill_and_by_type(session, show):
    show("<textarea id=a>old</textarea><textarea id=b>old </textarea>")
    session.fill("#a", TEXT.replace("\n", "\r\n"))
    session.type(TEXT, "#b")
    assert (value(session, "#a"), value(session, "#b")) == (TEXT, f"old {TEXT}")
    session.fill("#a", "")
    assert value(session, "#a") == ""


@pytest.mark.parametrize(
    "hidden",
    ["display: none", "opacity: 0; position: absolute; width: 0; height: 0", "position: absolute; left: -9999px"],
)
def test_an_invisible_checkbox_is_checked_through_its_label(session, show, hidden):
    view = show(f'<input id=c type=checkbox style="{hidden}"><label for=c style="cursor: pointer">Agree</label>')
    assert bare(view) == '- checkbox "Agree" [ref]'
    for checked in (True, True, False):
        assert ("[checked]" in session.check(ref(view, "Agree"), checked).snapshot) == checked


def test_check_fails_if_the_page_undoes_it(session, show):
    show("<input id=c type=checkbox onclick='return false'><input id=r type=radio checked><button>Go</button>")
    assert failure(session, "check", selector="#c").code == "no_effect"
    assert failure(session, "check", selector="#r", checked=False).code == "invalid_value"
    assert failure(session, "check", selector="button").code == "wrong_element"


def test_react_state_holds_what_was_entered(session, app):
    view = session.navigate(app("react")).snapshot
    session.fill(ref(view, "Text"), "héllo")
    session.type(" there")
    session.fill(ref(view, "Day"), "2030-02-28")
    session.select(ref(view, "Size"), "M")
    session.click(ref(view, 'clickable "Open the card"'))
    assert failure(session, "fill", ref=ref(view, "Digits"), text="abc").code == "no_effect"
    state = session.evaluate("state")
    assert [state[name] for name in ("text", "day", "size", "opened")] == ["héllo there", "2030-02-28", "M", "card"]


def test_prosemirror_keeps_the_text_in_its_own_model(session, app):
    editor = ref(session.navigate(app("prosemirror")).snapshot, 'textbox "Body"')
    session.fill(editor, "Новый 😀\nSecond")
    assert "Second line" in session.type(" line", editor).snapshot
    assert session.evaluate("view.state.doc.textBetween(0, view.state.doc.content.size, '|')") == "Новый 😀|Second line"


def test_dates_and_times_are_set_with_their_events_or_refused_with_the_format(session, show):
    cases = {
        "date": ("2030-01-31", "31/01/2030", "YYYY-MM-DD"),
        "time": ("13:45", "1:45 PM", "HH:MM"),
        "datetime-local": ("2030-01-31T13:45", "2030-02-31T13:45", "YYYY-MM-DDTHH:MM"),
        "month": ("2030-01", "January", "YYYY-MM"),
        "color": ("#aabbcc", "bluish", "#rrggbb"),
        "range": ("30", "500", "range"),
        "number": ("12.5", "12,5", "1234.5"),
    }
    show("".join(f"<input type={kind}>" for kind in cases) + "<script>changes = 0; onchange = () => changes++</script>")
    for kind, (good, bad, hint) in cases.items():
        session.fill(f"[type={kind}]", good)
        refused = failure(session, "fill", selector=f"[type={kind}]", text=bad)
        assert (refused.code, hint in refused.message, value(session, f"[type={kind}]")) == (
            "invalid_value",
            True,
            good,
        )
    assert session.evaluate("changes") == 6


def test_fill_refuses_what_the_field_cannot_hold_and_reports_reformatting(session, show):
    show(
        """<input id=short maxlength=3 value=old><input id=fixed readonly><button>Go</button>
        <input id=phone oninput="this.value = this.value.replace(/(\\d{3})(\\d+)/, '($1) $2')">"""
    )
    assert "at most 3" in failure(session, "fill", selector="#short", text="long").message
    assert "one line" in failure(session, "fill", selector="#short", text="a\n").message
    assert value(session, "#short") == "old"
    assert failure(session, "fill", selector="#fixed", text="x").code == "disabled"
    assert failure(session, "fill", selector="button", text="x").code == "wrong_element"
    assert session.fill("#phone", "5551234").results[0].value == {"value": "(555) 1234"}


def test_select_takes_labels_or_values_and_lists_them_when_wrong(session, show):
    view = show(
        """<label>Country <select id=one><option value=fr>France<option value=de>Germany<option disabled>Mu</select></label>
        <select id=many multiple><option>A<option>B<option>C</select>"""
    )
    assert '- combobox "Country" [ref]: France\n  - options: France | Germany | Mu' in bare(view)
    assert [session.select("#one", text).results[0].value for text in ("de", " france ")] == [["Germany"], ["France"]]
    assert '"France", "Germany"' in failure(session, "select", selector="#one", options=["Spain"]).message
    assert failure(session, "select", selector="#one", options=["Mu"]).code == "disabled"
    assert session.select("#many", "C", "A").snapshot.count("[selected]") == 2


def test_keys_edit_and_submit(session, site, show):
    show(f'<form action="{site.page("Done")}"><input name=q value=old></form>')
    keys = ["ctrl+a", "BackSpace", "Shift+a", "+", "space", "b", "Left", "Delete"]
    assert session.act([{"type": "press", "key": key, "selector": "input"} for key in keys]).ok
    session.act(
        [{"type": "key_down", "key": "Shift"}, {"type": "press", "key": "1"}, {"type": "key_up", "key": "Shift"}]
    )
    assert session.press("Return").url.endswith("?q=A%2B+%21")
    assert failure(session, "press", key="Bogus").code == "invalid_value"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Control+A", ["Control", "a"]),
        ("ctrl++", ["Control", "+"]),
        ("cmd + shift + Page_Down", ["Meta", "Shift", "PageDown"]),
        ("ctrl-c", ["Control", "c"]),
        (" ", [" "]),
        ("-", ["-"]),
    ],
)
def test_chords_as_people_write_them(text, keys):
    assert [cap.key for cap in parse_chord(text)] == keys


@given(st.text(alphabet="ab+- \nЖCtrl", min_size=1, max_size=8))
def test_any_text_is_a_chord_or_a_clear_refusal(text):
    try:
        chord = parse_chord(text)
    except CellwrightError as error:
        chord = error.code == "invalid_value"
    assert chord


def test_a_typed_password_shows_only_as_filled(session, app):
    field = ref(session.navigate(app("react")).snapshot, "Secret")
    step = session.fill(field, "hunter2-secret")
    assert "••••••••" in step.snapshot
    assert failure(session, "click", selector='[value^="hunter"]').code == "not_found"
    session.evaluate("document.querySelector('[type=password]').type = 'text'")
    assert failure(session, "click", selector='[value^="hunter"]').code == "not_found"
    readings = [
        step.model_dump_json(),
        session.snapshot(mode="full"),
        *map(session.content, ("html", "text", "markdown")),
    ]
    assert not any("hunter2" in str(reading) for reading in readings)
