"""A parameter's value stays text."""

from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_core.domains.routines.capture import steps_from
from cellwright_core.domains.routines.parameters import with_params
from cellwright_core.domains.routines.templates import literal, names_in, render
from cellwright_wire.errors import InvalidRequestError
from cellwright_wire.steps import RoutineStep

AWKWARD = "a\"b'c`${1}\\ ] , * </script>\n{{v}} é😀"


@given(st.text().filter(lambda value: value not in (".", "..")))
def test_in_a_url(value):
    parts = urlsplit(render("url", "https://example.com/a/{{v}}?q={{v}}&n=1", {"v": value}))
    assert (parts.netloc, unquote(parts.path.split("/")[2])) == ("example.com", value)
    assert parse_qs(parts.query, keep_blank_values=True) == {"q": [value], "n": ["1"]}


def test_a_path_is_not_climbed():
    with pytest.raises(InvalidRequestError, match=r"params\.v"):
        render("url", "https://example.com/users/{{v}}/delete", {"v": ".."})


@given(st.lists(st.sampled_from(["{{", "}}", "{", "a", " ", "'", "{{a}}", "{{'{{'}}"])).map("".join))
def test_recorded_braces_are_no_parameter(text):
    assert names_in(literal(text)) == []
    assert render("text", literal(text), {}) == text


def test_a_value_is_replaced_only_where_it_stands_alone():
    actions = [
        {"type": "navigate", "url": "https://shop.example/shopping/2?q=blue+mug&shop=1"},
        {"type": "fill", "selector": ".shop", "text": "2"},
        {"type": "fill", "selector": "[title='shop']", "text": "2 of blue mug, workshop"},
    ]
    steps = with_params([RoutineStep(action=each) for each in actions], {"a": "shop", "n": "2", "q": "blue mug"})
    assert [list(step.action.values())[1:] for step in steps] == [
        ["https://shop.example/shopping/2?q={{q}}&shop=1"],
        [".shop", "{{n}}"],
        ["[title='{{a}}']", "2 of {{q}}, workshop"],
    ]


@pytest.mark.parametrize("password", ["admin", "password"])
def test_a_poor_password_is_still_told_from_the_rest(password):
    def fill(label, text):
        seen = {"role": "textbox", "name": label, "tag": "input", "sensitive": not text, "frames": []}
        action = {"type": "fill", "ref": "e1", "text": text}
        return {"action": action, "target": seen | {"context": {"row": label}}, "redacted": not text}

    steps, secrets = steps_from(
        [fill("User", "admin"), fill("Password", "")], {"user": "admin", "password": password}, []
    )
    assert [(step.action["text"], step.target.context.row) for step in steps] == [
        ("{{user}}", "User"),
        ("{{password}}", "Password"),
    ]
    assert secrets == {"password"}


def test_in_scripts_and_selectors(client, site):
    url = site.page("<button>other</button><button onclick=\"document.title='hit'\">it</button>")
    script = "/* don't */ [{{v}}, '{{v}}', \"{{v}}\", `{{v}}`, `${ {{v}} }`, '\\'{{v}}'.slice(1)]"
    steps = [
        {"type": "navigate", "url": "{{start}}"},
        {"type": "evaluate", "expression": "document.querySelectorAll('button')[1].dataset.k = {{v}}"},
        {"type": "click", "selector": '[data-k="{{v}}"]'},
        {"type": "evaluate", "expression": script, "output": "copies"},
        {"type": "evaluate", "expression": "document.title", "output": "title"},
    ]
    run = client.routines.run(client.routines.create("Text", steps=steps).id, {"start": url, "v": AWKWARD})
    assert run.outputs == {"copies": [AWKWARD] * 6, "title": "hit"}
