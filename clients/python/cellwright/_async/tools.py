"""Ready tools for a model, and the answers to its calls in the form that its vendor's API takes."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

from cellwright._async.session import AsyncSession
from cellwright._async.transport import AsyncTransport
from cellwright.tool_messages import (
    Json,
    anthropic_result,
    as_dict,
    chat_results,
    computer_output,
    function_output,
    in_words,
)
from cellwright_wire.computer import ComputerResult
from cellwright_wire.errors import INVALID_REQUEST, ErrorCode, InvalidRequestError, NotFoundError
from cellwright_wire.results import ActionFailure
from cellwright_wire.tools import ToolDefinition, ToolResult

SAFETY_CHECK = ErrorCode("safety_check", 409)

_SKIPPED = ToolResult(text="Not run, since an earlier computer action in this turn failed.", is_error=True)


class AsyncToolbox:
    """Leaving a `with` block closes the sessions that the model opened."""

    def __init__(
        self, transport: AsyncTransport, definitions: list[ToolDefinition], computer: AsyncSession | None
    ) -> None:
        self.definitions = definitions
        self._transport = transport
        self._computer = computer
        self._opened: list[str] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._opened:
            with suppress(NotFoundError):
                await AsyncSession(self._transport, self._opened.pop()).close()

    def openai(self) -> list[Any]:
        """The `tools` of the Responses API, in strict mode."""
        computer = [{"type": "computer"}] if self._computer else []
        return [*({"type": "function", **_strict(tool)} for tool in self.definitions), *computer]

    def chat(self) -> list[Any]:
        """The `tools` of the Chat Completions API, in strict mode."""
        return [{"type": "function", "function": _strict(tool)} for tool in self.definitions]

    def anthropic(self) -> list[Any]:
        """The `tools` of the Messages API."""
        own = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in self.definitions]
        return [*own, *([{"type": "computer_toolset_20260801"}] if self._computer else [])]

    async def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """`arguments` may be JSON as the model wrote it. A mistake of the model's is a result with `is_error`."""
        if name not in (names := [tool.name for tool in self.definitions]):
            return ToolResult(text=f"not_found: There is no such tool. Use one of: {', '.join(names)}.", is_error=True)
        body = {"name": name, "arguments": dict(arguments) if isinstance(arguments, Mapping) else arguments}
        result = await self._transport.call(ToolResult, "POST", "/v1/tools/call", json=body)
        self._opened += result.opened
        return result

    async def answer_openai(self, output: Iterable[Any], *, acknowledge_safety_checks: bool = False) -> list[Any]:
        """Runs the calls in a response's `output`, and gives the next input. It is empty if there were none.

        If OpenAI has raised a safety check on a computer call, nothing runs until a person has acknowledged it.
        """
        items = list(map(as_dict, output))
        checks = [check for item in items for check in item.get("pending_safety_checks") or ()]
        if checks and not acknowledge_safety_checks:
            raised = " ".join(str(check.get("message") or check.get("code")) for check in checks)
            raise SAFETY_CHECK(f"{raised} Nothing ran. If a person agrees, pass acknowledge_safety_checks=True.")
        answers: list[Json] = []
        notes: list[Json] = []
        for item in items:
            if item.get("type") == "function_call":
                answers.append(function_output(item, await self.call(item["name"], item["arguments"])))
            elif item.get("type") == "computer_call":
                actions = item.get("actions") or ([item["action"]] if item.get("action") else [])
                answer, *failure = computer_output(item, await self._operate({"openai": actions}))
                answers.append(answer)
                notes += failure
        return answers + notes

    async def answer_chat(self, message: Any) -> list[Any]:
        """Runs the `tool_calls` of an assistant's message, and gives the messages that follow it."""
        calls = as_dict(message).get("tool_calls") or ()
        return chat_results(
            {call["id"]: await self.call(call["function"]["name"], call["function"]["arguments"]) for call in calls}
        )

    async def answer_anthropic(self, content: Iterable[Any]) -> list[Any]:
        """Runs the `tool_use` blocks of a message's `content`, and gives the content of the user's next message."""
        answers, has_failed = [], False
        for block in map(as_dict, content):
            if block.get("type") != "tool_use":
                continue
            if self._computer and (block.get("toolset_name") or block["name"]) == "computer":
                result = _SKIPPED if has_failed else await self._use_computer(block)
                has_failed = result.is_error
            else:
                result = await self.call(block["name"], block["input"])
            answers.append(anthropic_result(block, result))
        return answers

    async def _use_computer(self, block: Json) -> ToolResult:
        """A member of the toolset is named for its action, and the model asks when it wants to look."""
        is_member = bool(block.get("toolset_name"))
        action = {**block["input"], "action": block["name"]} if is_member else block["input"]
        looks = not is_member or block["name"] in ("screenshot", "zoom")
        return in_words(await self._operate({"anthropic": action, "screenshot": looks}))

    async def _operate(self, call: Json) -> ComputerResult:
        if self._computer is None:
            raise INVALID_REQUEST("A computer call needs a session: use client.tools(computer=session).")
        path = f"{self._computer.path}/computer"
        try:
            return await self._transport.call(ComputerResult, "POST", path, json=call)
        except InvalidRequestError as mistake:
            result = await self._transport.call(ComputerResult, "POST", path, json={})
            result.error = ActionFailure(code=mistake.code, message=mistake.detail)
            return result


class AsyncTools:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def load(self, only: Collection[str] | None = None, *, computer: AsyncSession | None = None) -> AsyncToolbox:
        """All of MCP's tools, or `only` those named. With `computer`, the vendor's computer tool on that session."""
        known = {tool.name: tool async for tool in self._transport.pages(ToolDefinition, "/v1/tools")}
        names = (() if computer else known) if only is None else [only] if isinstance(only, str) else only
        if unknown := [name for name in names if name not in known]:
            raise INVALID_REQUEST(f"only: there is no tool {unknown[0]!r}. The tools are: {', '.join(known)}.")
        return AsyncToolbox(self._transport, [tool for name, tool in known.items() if name in names], computer)


def _strict(tool: ToolDefinition) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.strict_parameters, "strict": True}
