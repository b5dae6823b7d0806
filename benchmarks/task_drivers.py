"""How each contender does one turn of a task: it finds its elements in what it was last sent, acts, and looks again."""

import json
import re
import shlex
import subprocess
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from benchmarks.peers import AgentBrowser, StdioMcp
from benchmarks.rest import PlainRest
from tests.harness.stack import COMMAND

_PATIENCE_S = 5


@dataclass(frozen=True)
class Move:
    kind: Literal["click", "fill", "press"]
    roles: str = ""
    """A pattern, since the contenders do not all give an element the same role."""
    name: str = ""
    text: str = ""


class StuckError(Exception):
    """What the contender shows is not enough to go on with."""


class Driver(ABC):
    def __init__(self) -> None:
        self.calls = self.characters = 0
        self.seen = ""

    def open(self, url: str) -> None:
        self.seen = self._count(self._open(url))

    def turn(self, moves: list[Move], leads_to: str, *, is_last: bool) -> None:
        """`leads_to` is a text of the next page, for a contender whose clicks do not wait for that."""
        refs = [self._ref(move) if move.roles else "" for move in moves]
        self._note(self._act(list(zip(moves, refs, strict=True)), leads_to, reads_text=is_last))

    def confirm(self, text: str) -> None:
        """An agent has to see that its task is done."""
        self._until(re.escape(text), text, reads_text=True)

    def _ref(self, move: Move) -> str:
        line = rf'- (?:{move.roles}) "\s*{re.escape(move.name)}[\s:*]*"[^\n]*?ref=(\w+)'
        return self._until(line, move.name, reads_text=False)[1]

    def _until(self, pattern: str, words: str, *, reads_text: bool) -> re.Match[str]:
        deadline = time.monotonic() + _PATIENCE_S
        while not (found := re.search(pattern, self.seen, re.IGNORECASE)):
            if time.monotonic() > deadline:
                raise StuckError(f"{words!r} is not in {self.seen[:3000]}")
            self._note(self._look(words, reads_text=reads_text))
        return found

    def _note(self, reply: str) -> None:
        self.seen = self._count(reply)

    def _count(self, reply: str) -> str:
        self.calls, self.characters = self.calls + 1, self.characters + len(reply)
        return reply

    @abstractmethod
    def _open(self, url: str) -> str: ...

    @abstractmethod
    def _act(self, moves: list[tuple[Move, str]], leads_to: str, *, reads_text: bool) -> str: ...

    @abstractmethod
    def _look(self, words: str, *, reads_text: bool) -> str: ...


class Ours(Driver):
    def _note(self, reply: str) -> None:
        """A difference, or a search, adds to what was seen before."""
        self.seen = f"{self._count(reply)}\n{self.seen}"

    def _open(self, url: str) -> str:
        return self._run([{"type": "navigate", "url": url}])

    def _act(self, moves: list[tuple[Move, str]], leads_to: str, *, reads_text: bool) -> str:
        fields = {"click": "", "fill": "text", "press": "key"}
        actions = [{"type": m.kind, "ref": ref or None, fields[m.kind]: m.text} for m, ref in moves]
        reply = self._run([{name: value for name, value in each.items() if name and value} for each in actions])
        if "# New or changed" not in reply and "# No change" not in reply:
            self.seen = ""
        return reply

    @abstractmethod
    def _run(self, actions: list[dict[str, Any]]) -> str: ...


class OverRest(Ours):
    """Its characters are those of the snapshots, which is what a program passes to its model."""

    def __init__(self, rest: PlainRest, session_id: str) -> None:
        super().__init__()
        self._rest, self._path = rest, f"/v1/sessions/{session_id}"

    def _run(self, actions: list[dict[str, Any]]) -> str:
        step = self._rest.post(f"{self._path}/actions", {"actions": actions})
        if not step["ok"]:
            raise StuckError(step["results"][-1])
        return str(step["snapshot"])

    def _look(self, words: str, *, reads_text: bool) -> str:
        return str(self._rest.get(f"{self._path}/snapshot?find={quote(words)}")["snapshot"])


class OverMcp(Ours):
    def __init__(self, mcp: StdioMcp, session_id: str) -> None:
        super().__init__()
        self._mcp, self._session_id = mcp, session_id

    def _run(self, actions: list[dict[str, Any]]) -> str:
        return self._mcp.call("act", session=self._session_id, actions=actions)

    def _look(self, words: str, *, reads_text: bool) -> str:
        return self._mcp.call("snapshot", session=self._session_id, find=words)


class OverCli(Ours):
    def __init__(self, env: dict[str, str], session_id: str) -> None:
        super().__init__()
        self._env = env | {"CELLWRIGHT_SESSION": session_id}

    def _run(self, actions: list[dict[str, Any]]) -> str:
        return subprocess.check_output([*COMMAND, "act", json.dumps(actions)], env=self._env, text=True)

    def _look(self, words: str, *, reads_text: bool) -> str:
        return subprocess.check_output([*COMMAND, "snapshot", "--find", words], env=self._env, text=True)


class WithAgentBrowser(Driver):
    """Each turn is one `batch`. When `terse`, it lists only controls until it needs to read text."""

    def __init__(self, agent: AgentBrowser, *, terse: bool) -> None:
        super().__init__()
        self._agent, self._terse = agent, terse

    def _open(self, url: str) -> str:
        return self._agent("batch", shlex.join(["open", url]), self._snapshot(reads_text=False))

    def _act(self, moves: list[tuple[Move, str]], leads_to: str, *, reads_text: bool) -> str:
        commands = [shlex.join(filter(None, [move.kind, ref and f"@{ref}", move.text])) for move, ref in moves]
        return self._agent(
            "batch", *commands, shlex.join(["wait", "--text", leads_to]), self._snapshot(reads_text=reads_text)
        )

    def _look(self, words: str, *, reads_text: bool) -> str:
        return self._agent("batch", "wait --load load", self._snapshot(reads_text=reads_text))

    def _snapshot(self, *, reads_text: bool) -> str:
        return "snapshot" + (" -c" if reads_text else " -i") * self._terse


class WithPlaywrightMcp(Driver):
    def __init__(self, mcp: StdioMcp) -> None:
        super().__init__()
        self._mcp = mcp

    def _open(self, url: str) -> str:
        self._count(self._mcp.call("browser_navigate", url=url))
        return self._mcp.call("browser_snapshot")

    def _act(self, moves: list[tuple[Move, str]], leads_to: str, *, reads_text: bool) -> str:
        for move, ref in moves:
            tool, arguments = {
                "click": ("browser_click", {"target": ref}),
                "fill": ("browser_type", {"target": ref, "text": move.text}),
                "press": ("browser_press_key", {"key": move.text}),
            }[move.kind]
            self._count(self._mcp.call(tool, **arguments))
        return self._mcp.call("browser_snapshot")

    def _look(self, words: str, *, reads_text: bool) -> str:
        return self._mcp.call("browser_snapshot")
