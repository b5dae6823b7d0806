"""The `wait` action."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.page.input.locate import query
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.downloads import Download
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document, DocumentGoneError
from cellwright_node.page.read.find import loose, url_matches
from cellwright_wire.actions import Wait
from cellwright_wire.results import DOWNLOAD_FAILED

_RECHECK_MS = 100


@handles(Wait)
async def wait(context: ActionContext, action: Wait) -> JsonValue:
    tab, tabs = context.tab, context.page.tabs
    context.subject = "The selector"
    if action.ms is not None:
        await asyncio.sleep(action.ms / 1000)
    elif action.download:
        context.settled = True
        return await _download(context)
    elif action.url:
        pattern = tab.redactor.as_shown(action.url)
        await tabs.changes.until(lambda: url_matches(pattern, tab.url))
    elif action.selector:
        await _until(context, lambda document: _has(document, action.selector or ""), wanted=True)
    else:
        text = tab.redactor.as_shown(action.text or action.text_gone or "")
        await _until(context, lambda document: _shows(document, text), wanted=action.text is not None)
    # What the page was doing all along is not this action's doing, but a page that has just arrived must load.
    if tab.main.document.born < context.started:
        context.settled = True
    return None


async def _has(document: Document, selector: str) -> bool:
    return bool((await query(document, selector))["shown"])


async def _shows(document: Document, text: str) -> bool:
    if not document.frame.redactor:
        return bool(await document.script.shows_text(text))
    # Only redacted text is searched, or a secret could be guessed letter by letter.
    return await asyncio.to_thread(_contains, (await document.script.content("text", False))["content"], text)


def _contains(content: str, text: str) -> bool:
    return loose(text) in loose(content)


async def _until(context: ActionContext, test: Callable[[Document], Awaitable[bool]], *, wanted: bool) -> None:
    while True:
        document, began = context.tab.main.document, now()
        with suppress(DocumentGoneError):
            if not wanted:  # Text has not gone just because the page has yet to load.
                await document.script.parsed()
            if any(found for _, found in await in_every_frame(document, test)) == wanted:
                return
            # On a large page that keeps changing, looking takes no more than half of the time.
            await asyncio.sleep(now() - began)
            await document.script.changed(_RECHECK_MS)
            continue
        await context.page.tabs.changes.until(lambda: not document.alive, now() + _RECHECK_MS / 1000)  # noqa: B023


async def _download(context: ActionContext) -> JsonValue:
    """The next download to end, of those that the last action started or that no step has listed as ended."""
    candidates = context.page.downloads.all.values()

    def ended() -> list[Download]:
        due = (
            d
            for d in candidates
            if not d.awaited and (d.started >= context.last_started or d.reported != d.file.status)
        )
        return [download for download in due if download.file.status != "in_progress"]

    await context.page.tabs.changes.until(ended)
    download = ended()[0]
    download.awaited = True
    if download.file.error:
        raise DOWNLOAD_FAILED(f"{download.file.name} has failed. {download.file.error}")
    return download.file.model_dump()
