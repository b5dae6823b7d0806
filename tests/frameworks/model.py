"""A stand-in for a hosted model, which speaks OpenAI's two APIs and Anthropic's, and follows a script.

A script is a generator. It yields a `Call`, is sent what came of it, and returns the last answer.
"""

import json
import re
import traceback
from dataclasses import dataclass

import jsonschema
from aiohttp import web


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | list
    on_computer: bool = False


@dataclass(frozen=True)
class Seen:
    text: str
    has_picture: bool


def check_strict(schema):
    """OpenAI's rules: each object is closed and requires all of its fields, and only some keywords are known."""
    assert schema.keys() <= {
        *("type", "enum", "description", "properties", "required", "additionalProperties"),
        *("items", "anyOf", "$ref", "$defs"),
    }
    assert schema.keys() & {"type", "anyOf"} or schema.keys() == {"$ref"}
    if "object" in schema.get("type", ""):
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for each in [*inner, *filter(None, [schema.get("items")])]:
        check_strict(each)


def as_strict(value, schema, root=None):
    """What a model in strict mode writes when it means `value`."""
    root = root or schema
    if "$ref" in schema:
        return as_strict(value, root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        for option in schema["anyOf"]:
            written = as_strict(value, option, root)
            if jsonschema.Draft202012Validator(option | {"$defs": root.get("$defs", {})}).is_valid(written):
                return written
    elif isinstance(value, list) and "items" in schema:
        return [as_strict(each, schema["items"], root) for each in value]
    elif isinstance(value, dict) and "properties" in schema:
        return value | {name: as_strict(value.get(name), field, root) for name, field in schema["properties"].items()}
    elif isinstance(value, dict) and schema.get("description", "").startswith("A JSON object"):
        return json.dumps(value)
    return value


def _texts(part):
    if isinstance(part, list):
        return [text for each in part for text in _texts(each)]
    if isinstance(part, dict):
        return _texts([part.get(name) for name in ("output", "content", "text")])
    return [part] if isinstance(part, str) else []


class ScriptedModel:
    def __init__(self, site, script):
        self._script = script
        self._turn = 0
        self.faults = []
        for path, api in {
            "responses": self._responses,
            "chat/completions": self._chat,
            "messages": self._messages,
        }.items():
            site.route(self._handler(api), f"/v1/{path}")

    def _handler(self, api):
        async def handle(request):
            try:
                return web.json_response(api(await request.json()))
            except Exception:
                self.faults.append(traceback.format_exc())
                return web.json_response({"error": {"message": self.faults[-1]}}, status=400)

        return handle

    @property
    def _id(self):
        return f"call_{self._turn}"

    def _next(self, history, is_answer):
        """The next call, or the last answer. The answer to the call before must be in `history`, under its id."""
        seen = None
        if self._turn:
            [start] = [number for number, item in enumerate(history) if is_answer(item)]
            has_picture = re.search(
                r'("(image_)?url": "data:image/jpeg;base64,|"data": ")/9j/', json.dumps(history[start:])
            )
            seen = Seen("\n".join(_texts(history[start:])), bool(has_picture))
        self._turn += 1
        try:
            return self._script.send(seen)
        except StopIteration as end:
            return end.value

    def _arguments(self, call, tools, schema_name="parameters"):
        [tool] = [tool for tool in tools if tool.get("name") == call.name]
        schema, arguments = tool[schema_name], call.arguments
        if tool.get("strict"):
            check_strict(schema)
            arguments = as_strict(arguments, schema)
        jsonschema.validate(arguments, schema)
        return arguments

    def _responses(self, body):
        step = self._next(body["input"], lambda item: item.get("call_id") == self._id and "output" in item)
        item = {"id": f"item_{self._turn}", "status": "completed"}
        if isinstance(step, str):
            text = {"type": "output_text", "text": step, "annotations": []}
            item |= {"type": "message", "role": "assistant", "content": [text]}
        elif step.on_computer:
            assert {"type": "computer"} in body["tools"]
            item |= {
                "type": "computer_call",
                "call_id": self._id,
                "actions": step.arguments,
                "pending_safety_checks": [],
            }
        else:
            arguments = json.dumps(self._arguments(step, body["tools"]))
            item |= {"type": "function_call", "call_id": self._id, "name": step.name, "arguments": arguments}
        details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2, **details}
        head = {"id": f"resp_{self._turn}", "object": "response", "created_at": 1, "status": "completed"}
        return head | {"model": body["model"], "output": [item], "usage": usage}

    def _chat(self, body):
        step = self._next(body["messages"], lambda message: message.get("tool_call_id") == self._id)
        assert all(isinstance(each["content"], str) for each in body["messages"] if each["role"] == "tool")
        if isinstance(step, str):
            return {"choices": [{"message": {"role": "assistant", "content": step}}]}
        arguments = json.dumps(self._arguments(step, [tool["function"] for tool in body["tools"]]))
        call = {"id": self._id, "type": "function", "function": {"name": step.name, "arguments": arguments}}
        return {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}

    def _messages(self, body):
        blocks = [block for each in body["messages"] if isinstance(each["content"], list) for block in each["content"]]
        step = self._next(blocks, lambda block: block.get("tool_use_id") == self._id)
        if isinstance(step, str):
            block = {"type": "text", "text": step}
        elif step.on_computer:
            assert {"type": "computer_toolset_20260801"} in body["tools"]
            assert all(each["toolset_name"] == "computer" for each in blocks)
            block = {"type": "tool_use", "id": self._id, "name": step.name, "input": step.arguments}
            block |= {"toolset_name": "computer", "caller": {"type": "direct"}}
        else:
            arguments = self._arguments(step, body["tools"], "input_schema")
            block = {"type": "tool_use", "id": self._id, "name": step.name, "input": arguments}
        head = {"id": f"msg_{self._turn}", "type": "message", "role": "assistant", "model": body["model"]}
        reason = "end_turn" if isinstance(step, str) else "tool_use"
        return head | {"content": [block], "stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}
