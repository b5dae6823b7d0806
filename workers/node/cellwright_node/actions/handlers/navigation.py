"""Actions on a tab as a whole."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.page.input.interaction import Interaction
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.tab import Tab
from cellwright_wire.actions import AnswerDialog, CloseTab, History, Navigate, NewTab, SetViewport, SwitchTab
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.results import NAVIGATION_FAILED
from cellwright_wire.sessions import Viewport

# An error status with no body, and in the full browser a request to sign in. Each is a page like any other, and its
# status says the rest.
_BARE_STATUSES = ("net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS")


@handles(Navigate)
async def navigate(context: ActionContext, action: Navigate) -> JsonValue:
    return await load(context, action.url)


async def load(context: Interaction, url: str) -> JsonValue:
    tab = context.tab
    await _make_ready_to_leave(tab)
    with _leaving(context):
        reply = await tab.session.send("Page.navigate", {"url": url})
    failure = None if reply.get("isDownload") else reply.get("errorText")
    if reply.get("isDownload"):
        tab.diverted_at = now()
    elif "loaderId" not in reply:
        await context.arm()
    elif not failure and tab.main.document.born < context.started:
        tab.main.loader = reply["loaderId"]
    context.sent = True
    await settle(context)
    if failure and failure not in _BARE_STATUSES:
        refusal = context.page.network.refusal(url, context.started)
        raise refusal or NAVIGATION_FAILED(f"{url} did not load: {failure}.")
    return {"status": tab.status} if tab.status and tab.status >= 400 else None


@handles(History)
async def travel(context: ActionContext, action: History) -> None:
    tab, has_page = context.tab, not context.tab.crashed and not context.tab.hung
    command: tuple[str, dict[str, int]] = ("Page.reload", {})
    if action.type != "reload":
        history = await tab.session.send("Page.getNavigationHistory")
        index = history["currentIndex"] + (1 if action.type == "forward" else -1)
        if not 0 <= index < len(history["entries"]):
            raise NAVIGATION_FAILED(f"This tab has no page to go {action.type} to.")
        command = ("Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})
    await _make_ready_to_leave(tab)
    if has_page and action.type != "reload":  # The entry may be in the same document.
        await context.arm()
    with _leaving(context):
        tab.main.asked_at = now()
        await tab.session.send(*command)
        await context.page.tabs.changes.until(lambda: not tab.main.asked_at, now() + 1)
        await context.page.tabs.changes.until(lambda: not tab.main.loader or tab.closed)


@handles(NewTab)
async def new_tab(context: ActionContext, action: NewTab) -> JsonValue:
    context.tab = await context.page.tabs.open()
    if action.url != "about:blank":
        await load(context, action.url)
    return {"tab": context.tab.id}


@handles(SwitchTab)
async def switch_tab(context: ActionContext, action: SwitchTab) -> None:
    context.tab = await context.page.tabs.current(action.tab)
    context.page.tabs.activate(context.tab)
    context.settled = True


@handles(CloseTab)
async def close_tab(context: ActionContext, action: CloseTab) -> None:
    tabs = context.page.tabs
    await tabs.shut(tabs.get(action.tab) if action.tab else context.tab)
    context.settled = True


@handles(SetViewport)
async def set_viewport(context: ActionContext, action: SetViewport) -> None:
    await context.arm()
    await context.page.tabs.set_viewport(Viewport(width=action.width, height=action.height), context.tab)
    await context.tab.main.document.script.next_frame()


@handles(AnswerDialog)
async def answer_dialog(context: ActionContext, action: AnswerDialog) -> None:
    tabs = context.page.tabs
    tab = context.tab = next((tab for tab in (context.tab, *tabs.all.values()) if tab.dialog), context.tab)
    if (dialog := tab.dialog) is None:
        raise NOT_FOUND("No alert, confirm or prompt is open. A dialog that the snapshot shows is answered by a click.")
    tabs.activate(tab)
    # What follows the answer continues the action that raised the dialog, however long ago that was.
    context.touched.update(frame.document for frame in tab.frames.values() if frame.document.refs)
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
def _leaving(context: Interaction) -> Iterator[None]:
    tab = context.tab
    tab.leaving = True
    try:
        yield
    except asyncio.CancelledError:
        # Until a navigation ends, the page that is still there cannot be read.
        context.page.tabs.spawn(tab.session.post("Page.stopLoading"))
        tab.main.asked_at = tab.main.loader = None
        raise
    finally:
        tab.leaving = False
