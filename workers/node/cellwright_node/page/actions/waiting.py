"""The `wait` action."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import JsonValue

from cellwright_node.page.changes import now
from cellwright_node.page.doing import Doing
from cellwright_node.page.downloads import Download
from cellwright_node.page.finding import loose
from cellwright_node.page.frames import Document, DocumentGoneError
from cellwright_node.page.locating import in_every_frame, query
from cellwright_wire.actions import DOWNLOAD_FAILED, Wait

_RECHECK_MS = 100


async def wait(doing: Doing, action: Wait) -> JsonValue:
    tab, tabs = doing.tab, doing.parts.tabs
    doing.subject = "The selector"
    if action.ms is not None:
        await asyncio.sleep(action.ms / 1000)
    elif action.download:
        doing.settled = True
        return await _download(doing)
    elif action.url:
        pattern = tab.redactor.as_shown(action.url)
        await tabs.changes.until(lambda: url_matches(pattern, tab.url))
    elif action.selector:
        await _until(doing, lambda document: _has(document, action.selector or ""), wanted=True)
    else:
        text = tab.redactor.as_shown(action.text or action.text_gone or "")
        await _until(doing, lambda document: _shows(document, text), wanted=action.text is not None)
    # What the page was doing all along is not this action's doing, but a page that has just arrived must load.
    if tab.main.document.born < doing.started:
        doing.settled = True
    return None


def url_matches(pattern: str, url: str) -> bool:
    """Each part between the stars must be in the URL, in order."""
    position = 0
    for part in re.split(r"\*+", pattern.strip()):
        position = url.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


async def _has(document: Document, selector: str) -> bool:
    return bool((await query(document, selector))["shown"])


async def _shows(document: Document, text: str) -> bool:
    if not document.frame.redactor:
        return bool(await document.call("showsText", text))
    # Only redacted text is searched, or a secret could be guessed letter by letter.
    return await asyncio.to_thread(_contains, (await document.call("content", "text", False))["content"], text)


def _contains(content: str, text: str) -> bool:
    return loose(text) in loose(content)


async def _until(doing: Doing, test: Callable[[Document], Awaitable[bool]], *, wanted: bool) -> None:
    while True:
        document, began = doing.tab.main.document, now()
        with suppress(DocumentGoneError):
            if not wanted:  # Text has not gone just because the page has yet to load.
                await document.call("parsed")
            if any(found for _, found in await in_every_frame(document, test)) == wanted:
                return
            # On a large page that keeps changing, looking takes no more than half of the time.
            await asyncio.sleep(now() - began)
            await document.call("changed", _RECHECK_MS)
            continue
        await doing.parts.tabs.changes.until(lambda: not document.alive, now() + _RECHECK_MS / 1000)  # noqa: B023


async def _download(doing: Doing) -> JsonValue:
    """The next download to end, of those that the last action started or that no step has listed as ended."""
    candidates = doing.parts.downloads.all.values()

    def ended() -> list[Download]:
        due = (
            d for d in candidates if not d.awaited and (d.started >= doing.last_started or d.reported != d.file.status)
        )
        return [download for download in due if download.file.status != "in_progress"]

    await doing.parts.tabs.changes.until(ended)
    download = ended()[0]
    download.awaited = True
    if download.file.error:
        raise DOWNLOAD_FAILED(f"{download.file.name} has failed. {download.file.error}")
    return download.file.model_dump()
