"""Actions on a tab as a whole."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import JsonValue

from cellwright_node.page.changes import now
from cellwright_node.page.doing import Doing
from cellwright_node.page.settling import settle
from cellwright_node.page.tab import Tab
from cellwright_wire.actions import (
    NAVIGATION_FAILED,
    AnswerDialog,
    CloseTab,
    History,
    Navigate,
    NewTab,
    SetViewport,
    SwitchTab,
)
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.sessions import Viewport

# An error status with no body. It is a page like any other, and its status says the rest.
_BARE_STATUS = "net::ERR_HTTP_RESPONSE_CODE_FAILURE"


async def navigate(doing: Doing, action: Navigate | NewTab) -> JsonValue:
    tab = doing.tab
    await _make_ready_to_leave(tab)
    with _leaving(doing):
        reply = await tab.session.send("Page.navigate", {"url": action.url})
    failure = None if reply.get("isDownload") else reply.get("errorText")
    if reply.get("isDownload"):
        tab.diverted_at = now()
    elif "loaderId" not in reply:
        await doing.arm()
    elif not failure and tab.main.document.born < doing.started:
        tab.main.loader = reply["loaderId"]
    doing.sent = True
    await settle(doing)
    if failure and failure != _BARE_STATUS:
        refusal = doing.parts.network.refusal(action.url, doing.started)
        raise refusal or NAVIGATION_FAILED(f"{action.url} did not load: {failure}.")
    return {"status": tab.status} if tab.status and tab.status >= 400 else None


async def travel(doing: Doing, action: History) -> None:
    tab, has_page = doing.tab, not doing.tab.crashed and not doing.tab.hung
    command: tuple[str, dict[str, int]] = ("Page.reload", {})
    if action.type != "reload":
        history = await tab.session.send("Page.getNavigationHistory")
        index = history["currentIndex"] + (1 if action.type == "forward" else -1)
        if not 0 <= index < len(history["entries"]):
            raise NAVIGATION_FAILED(f"This tab has no page to go {action.type} to.")
        command = ("Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})
    await _make_ready_to_leave(tab)
    if has_page and action.type != "reload":  # The entry may be in the same document.
        await doing.arm()
    with _leaving(doing):
        tab.main.asked_at = now()
        await tab.session.send(*command)
        await doing.parts.tabs.changes.until(lambda: not tab.main.asked_at, now() + 1)
        await doing.parts.tabs.changes.until(lambda: not tab.main.loader or tab.closed)


async def new_tab(doing: Doing, action: NewTab) -> JsonValue:
    doing.tab = await doing.parts.tabs.open()
    if action.url != "about:blank":
        await navigate(doing, action)
    return {"tab": doing.tab.id}


async def switch_tab(doing: Doing, action: SwitchTab) -> None:
    doing.tab = await doing.parts.tabs.current(action.tab)
    doing.parts.tabs.activate(doing.tab)
    doing.settled = True


async def close_tab(doing: Doing, action: CloseTab) -> None:
    tabs = doing.parts.tabs
    await tabs.shut(tabs.get(action.tab) if action.tab else doing.tab)
    doing.settled = True


async def set_viewport(doing: Doing, action: SetViewport) -> None:
    await doing.arm()
    await doing.parts.tabs.set_viewport(Viewport(width=action.width, height=action.height), doing.tab)
    await doing.tab.main.document.call("nextFrame")


async def answer_dialog(doing: Doing, action: AnswerDialog) -> None:
    tabs = doing.parts.tabs
    tab = doing.tab = next((tab for tab in (doing.tab, *tabs.all.values()) if tab.dialog), doing.tab)
    if (dialog := tab.dialog) is None:
        raise NOT_FOUND("No alert, confirm or prompt is open. A dialog that the snapshot shows is answered by a click.")
    tabs.activate(tab)
    # What follows the answer continues the action that raised the dialog, however long ago that was.
    doing.touched.update(frame.document for frame in tab.frames.values() if frame.document.refs)
    text = dialog.default_text if action.text is None else action.text
    await tab.session.send("Page.handleJavaScriptDialog", {"accept": action.accept, "promptText": text})
    await tabs.changes.until(lambda: tab.dialog is not dialog)
    if dialog.type == "beforeunload" and action.accept and not tab.main.loader:
        tab.main.asked_at = now()


async def _make_ready_to_leave(tab: Tab) -> None:
    if tab.dialog and (obstacle := tab.obstacle):
        raise obstacle
    tab.crashed = False  # It gets a new process.
    if tab.hung:  # A script that never ends would keep its process from loading the next page.
        await tab.session.post("Runtime.terminateExecution")


@contextmanager
def _leaving(doing: Doing) -> Iterator[None]:
    tab = doing.tab
    tab.leaving = True
    try:
        yield
    except asyncio.CancelledError:
        # Until a navigation ends, the page that is still there cannot be read.
        doing.parts.tabs.spawn(tab.session.post("Page.stopLoading"))
        tab.main.asked_at = tab.main.loader = None
        raise
    finally:
        tab.leaving = False
