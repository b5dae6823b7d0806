"""The latest console messages and requests of a session."""

import itertools
import re
from collections import deque
from datetime import UTC, datetime
from functools import partial

from cellwright_node.cdp.connection import CdpSession, Params
from cellwright_node.events.redactor import Redactor
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.reading import MAX_LOG_ENTRIES, LogQuery, is_error

_MAX_TEXT_CHARS = 4000
MAX_LOGGED_URL_CHARS = 2000
_LEVELS = {"error": "error", "assert": "error", "warning": "warning", "info": "info", "debug": "debug"}


class Log:
    """Entries are kept as the JSON of their wire models."""

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._entries: deque[Params] = deque(maxlen=MAX_LOG_ENTRIES)
        self._ids = itertools.count(1)
        self._new_errors = 0

    def add(self, tab: Tab | None, **fields: object) -> Params:
        entry = {"id": next(self._ids), "at": datetime.now(UTC).isoformat(), "tab": tab and tab.id, **fields}
        self._entries.append(entry)
        return entry

    def latest(self, count: int) -> list[Params]:
        return list(itertools.islice(reversed(self._entries), count))

    def clear(self) -> None:
        self._entries.clear()

    def count_error(self) -> None:
        self._new_errors += 1

    def take_error_count(self) -> int:
        count, self._new_errors = self._new_errors, 0
        return count

    def page(self, query: LogQuery) -> Params:
        after = int(query.cursor or 0)
        entries = [
            entry
            for entry in self._entries
            if entry["id"] > after and query.tab in (None, entry["tab"]) and (not query.errors or is_error(entry))
        ]
        more = len(entries) > query.limit
        data = self._tabs.passwords.json(entries[: query.limit])
        return {"data": data, "next_cursor": str(entries[query.limit - 1]["id"]) if more else None}


class Console(Log):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self.heard = 0
        tabs.on_target(self._follow)

    async def _follow(self, session: CdpSession, tab: Tab | None) -> None:
        session.on("Runtime.consoleAPICalled", partial(self._on_call, tab))
        session.on("Runtime.exceptionThrown", partial(self._on_exception, tab))

    def _on_call(self, tab: Tab | None, event: Params) -> None:
        self.heard += 1
        if event["type"] not in ("endGroup", "clear"):
            event = redacted(self._tabs.redactor, event)
            place: Params = next(iter(event.get("stackTrace", {}).get("callFrames", ())), {})
            self._note(tab, _LEVELS.get(event["type"], "log"), _format(event["args"][:50]), place)

    def _on_exception(self, tab: Tab | None, event: Params) -> None:
        self.heard += 1
        details = redacted(self._tabs.redactor, event["exceptionDetails"])
        thrown = show(details["exception"]) if "exception" in details else ""
        self._note(tab, "error", f"Uncaught {thrown}" if thrown else details["text"], details)

    def _note(self, tab: Tab | None, level: str, text: str, place: Params) -> None:
        line = place["lineNumber"] + 1 if "lineNumber" in place else None
        url = place.get("url", "")[:MAX_LOGGED_URL_CHARS]
        if level == "error":
            self.count_error()
        self._tabs.events.emit("console", self.add(tab, level=level, text=text[:_MAX_TEXT_CHARS], url=url, line=line))


def redacted(redactor: Redactor, event: Params) -> Params:
    """V8 has already cut the middle out of each long string in a preview, so those are left out whole."""
    if not redactor:
        return event
    event = redactor.json(event)
    for value in [*event.get("args", ()), event.get("exception", {})]:
        for member in value.get("preview", {}).get("properties", ()):
            if "…" in member.get("value", ""):
                member["value"] = "…"
    return event


def show(value: Params) -> str:
    """A remote object, much as the browser's own console would print it."""
    preview = value.get("preview")
    if preview and value.get("subtype") in (None, "array"):
        shown = [
            (p["name"], repr(p["value"]) if p["type"] == "string" else p.get("value")) for p in preview["properties"]
        ]
        more = ["…"] * preview["overflow"]
        if value.get("subtype") == "array":
            return f"[{', '.join([*(str(item) for _, item in shown), *more])}]"
        return f"{{{', '.join([*(f'{name}: {item}' for name, item in shown), *more])}}}"
    if value["type"] == "string":
        return str(value["value"])[:_MAX_TEXT_CHARS]
    return str(
        value.get("description")
        or (str(value["value"]).lower().replace("none", "null") if "value" in value else "undefined")
    )


def _format(arguments: list[Params]) -> str:
    parts = [show(argument) for argument in arguments]
    if not parts or arguments[0]["type"] != "string":
        return " ".join(parts)
    rest = parts[1:]

    def fill(match: re.Match[str]) -> str:
        value = rest.pop(0) if rest else match[0]
        return "" if match[0] == "%c" else value

    return " ".join([re.sub(r"%[sdifoOc]", fill, parts[0]), *rest])
