"""Nulls, the ready tools and computer use, with no vendor's package."""

import base64
import io
import json

import pytest
from PIL import Image

from cellwright import CellwrightError, InvalidRequestError
from cellwright.mcp.catalog import definitions
from cellwright_wire.actions import ACTION_MODELS, Batch, Click, ExtractData
from cellwright_wire.routines import RunOptions
from tests.frameworks.model import as_strict, check_strict

EVERY_NULL = {
    field.alias or name: None for model in ACTION_MODELS.values() for name, field in model.model_fields.items()
}

PAD = """<body style="margin:0;height:5000px"><input style="position:fixed;width:300px;height:50px">
<button style="position:fixed;top:100px;height:50px" onclick="log.push(confirm('Sure?'), prompt('Name?'))">Ask</button>
<script>log = []
for (const kind of ["mousedown", "mouseup", "dblclick"]) addEventListener(kind, (e) =>
  e.y > 200 && log.push(`${kind} ${e.button} ${e.x},${e.y}${e.shiftKey ? " shift" : ""}`))</script>"""


def size_of(image):
    return Image.open(io.BytesIO(base64.b64decode(image.rpartition(",")[2]))).size


def test_null_is_absent_in_actions_at_every_depth():
    nowhere = {"role": None, "name": None, "context": {"row": None}}
    click = EVERY_NULL | {"type": "click", "target": nowhere | {"role": "button"}}
    extract = EVERY_NULL | {"type": "extract", "target": nowhere, "next": {"ref": None, "target": nowhere}}
    batch = Batch.model_validate_json(json.dumps({"actions": [click, extract], "snapshot": None, "timeout_ms": None}))
    assert batch == Batch(actions=[Click(target={"role": "button"}), ExtractData()])
    assert "max_rows" not in batch.actions[1].model_fields_set
    for wrong, fault in (({"url": "a.com"}, "Extra inputs"), ({"text": None, "type": "fill"}, "Field required")):
        with pytest.raises(ValueError, match=fault):
            Batch.model_validate({"actions": [click | wrong]})


def test_a_null_that_overrides_a_default_is_kept():
    assert "profile" in RunOptions.model_validate({"session": {"profile": None}}).session.model_fields_set


def test_every_tool_has_a_strict_schema_with_every_action():
    for tool in definitions(local=False):
        check_strict(tool.strict_parameters)
        assert tool.strict_parameters["properties"].keys() == tool.parameters["properties"].keys()
    [act] = [tool.strict_parameters for tool in definitions(local=False) if tool.name == "act"]
    kinds = [
        kind for each in act["properties"]["actions"]["items"]["anyOf"] for kind in each["properties"]["type"]["enum"]
    ]
    assert kinds == list(ACTION_MODELS)


def test_the_tools_take_what_a_strict_model_writes(stack, workspace, client, api, site):
    url = site.page("<ul><li><b>Tea</b><li><b>Cake</b><li><b>Jam</b></ul><button onclick=this.innerText++>0</button>")
    with client.tools() as tools:
        schemas = {tool.name: tool.strict_parameters for tool in tools.definitions}
        options = {"device": "iphone", "viewport": {"width": None, "height": None}, "policy": {"approvals": None}}
        opened = tools.call(
            "open", as_strict({"url": url, "options": options | {"metadata": {"a": None}}}, schemas["open"])
        )
        [session] = map(client.sessions.get, opened.opened)
        assert (session.info.viewport.width, session.info.metadata) == (393, {"a": None})

        rows = {"session": session.id, "actions": [{"type": "extract", "selector": "ul", "fields": {"item": "b"}}]}
        assert "Cake" in tools.call("act", json.dumps(as_strict(rows, schemas["act"]))).text

        click = EVERY_NULL | {"type": "click", "selector": "button"}
        assert session.act([click]).ok
        assert api.post(f"{session.path}/actions", json={"actions": [click], "tab": None}).json()["ok"]
        env = {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stack, "env", stack.env | env)
            assert stack.cli("act", json.dumps(click), "--session", session.id).returncode == 0

        # A repeat, as after a lost reply, clicks once, through whichever replica.
        body = {"name": "act", "arguments": {"session": session.id, "actions": [click]}}
        for replica in (0, 1):
            again = stack.http(workspace.api_key, replica).post(
                "/v1/tools/call", json=body, headers={"Idempotency-Key": "k"}
            )
            assert 'button "4"' in again.json()["text"]

        for name, arguments, fault in (
            ("act", '{"session": ', "not valid JSON"),
            ("act", "[]", "must be a JSON object"),
            ("open", {"url": url, "options": "phone"}, "options: "),
            ("open", {"url": url, "options": {"colour": "red"}}, "colour: unknown field"),
            ("fly", {}, "no such tool"),
        ):
            result = tools.call(name, arguments)
            assert (result.is_error, fault in result.text) == (True, True), result
    assert session.refresh().status == "closed"
    assert client.tools(["scrape"]).call("open", {"url": url}).is_error
    with pytest.raises(InvalidRequestError, match="no tool 'fly'"):
        client.tools(["fly"])


def test_both_vendors_computer_actions(client, site):
    session = client.sessions.create(site.page(PAD))
    tools = client.tools(computer=session)

    def openai(*actions, **fields):
        return tools.answer_openai([{"type": "computer_call", "call_id": "1", "actions": actions, **fields}])

    def anthropic(*inputs):
        return tools.answer_anthropic({"type": "tool_use", "id": "1", "name": "computer", "input": i} for i in inputs)

    def logged():
        return session.evaluate("log.splice(0)")

    at = {"x": 400, "y": 300}
    [answer] = openai(
        {"type": "click", "button": "wheel", "keys": ["SHIFT"], **at},
        {"type": "drag", "path": [at, {"x": 500, "y": 400}], "keys": None},
        {"type": "scroll", "scroll_x": 0, "scroll_y": 300, **at},
    )
    assert size_of(answer["output"]["image_url"]) == (1280, 720)
    assert logged() == [
        "mousedown 1 400,300 shift",
        "mouseup 1 400,300 shift",
        "mousedown 0 400,300",
        "mouseup 0 500,400",
    ]

    *_, cursor, zoomed = anthropic(
        {"action": "scroll", "scroll_direction": "up", "scroll_amount": 1},
        {"action": "left_click", "coordinate": [50, 25]},
        {"action": "type", "text": "abcd"},
        {"action": "key", "text": "BackSpace", "repeat": 2},
        {"action": "cursor_position"},
        {"action": "zoom", "region": [10, 10, 210, 110]},
    )
    assert session.evaluate("[scrollY, document.querySelector('input').value]") == [200, "ab"]
    assert (cursor["content"][0]["text"], size_of(zoomed["content"][1]["source"]["data"])) == ("X=50,Y=25", (200, 100))

    # A drag that fails half-way lets go of the button and the key, and nothing after it runs.
    failed, skipped = anthropic(
        {"action": "left_click_drag", "start_coordinate": [400, 300], "coordinate": [9000, 300], "text": "shift"},
        {"action": "left_click", "coordinate": [400, 300]},
    )
    assert (failed["is_error"], skipped["is_error"]) == (True, True)
    assert logged() == ["mousedown 0 400,300 shift", "mouseup 0 400,300 shift"]

    _, note = openai({"type": "move", **at}, {"type": "type", "text": "x" * 20_000})
    assert "after 1 of its actions: invalid_request" in note["content"]

    [shown] = openai({"type": "click", "button": "left", "x": 10, "y": 125})
    assert size_of(shown["output"]["image_url"]) == (1280, 720)
    assert len(openai({"type": "keypress", "keys": ["ESC"]}, {"type": "type", "text": "Ada"})) == 1
    assert logged() == [False, "Ada"]

    checks = [{"id": "c", "code": "malicious_instructions", "message": "Check the page."}]
    with pytest.raises(CellwrightError, match="safety_check: Check the page"):
        openai({"type": "double_click", **at}, pending_safety_checks=checks)
    assert logged() == []
    call = {"type": "computer_call", "call_id": "1", "action": {"type": "double_click", **at}}
    [answer] = tools.answer_openai([call | {"pending_safety_checks": checks}], acknowledge_safety_checks=True)
    assert (answer["acknowledged_safety_checks"], logged()[-1]) == (checks, "dblclick 0 400,300")
