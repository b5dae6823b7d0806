"""Runs one action to its end: its handler, then settling, with every way of being cut short told apart."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpError, TargetGoneError
from cellwright_node.page.actions import forms, navigation, pointing, scripts, secrets, waiting
from cellwright_node.page.doing import Doing
from cellwright_node.page.frames import DocumentGoneError, RefusalError
from cellwright_node.page.settling import settle
from cellwright_wire.actions import BROWSER_ERROR, DIALOG_OPEN, STALE_REF, TAB_CLOSED, TIMEOUT, Action, Wait
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError

Handler = Callable[[Doing, Any], Awaitable[JsonValue]]

ON_PAGE: dict[str, Handler] = {
    "click": pointing.click,
    "hover": pointing.hover,
    "mouse_down": pointing.set_button,
    "mouse_up": pointing.set_button,
    "drag": pointing.drag,
    "scroll": pointing.scroll,
    "fill": forms.fill,
    "fill_credential": secrets.fill_credential,
    "type": forms.type_text,
    "press": forms.key,
    "key_down": forms.key,
    "key_up": forms.key,
    "select": forms.select,
    "check": forms.check,
    "upload": forms.upload,
    "wait": waiting.wait,
    "evaluate": scripts.evaluate,
    "set_viewport": navigation.set_viewport,
}
"""These need the page to answer, so a dialog, a crash or a close cuts them short."""

_ON_TAB: dict[str, Handler] = {
    "navigate": navigation.navigate,
    "back": navigation.travel,
    "forward": navigation.travel,
    "reload": navigation.travel,
    "new_tab": navigation.new_tab,
    "switch_tab": navigation.switch_tab,
    "close_tab": navigation.close_tab,
    "dialog": navigation.answer_dialog,
}


class PostponedError(Exception):
    """An action that has not yet touched the page must wait and start again, and then has until `deadline`."""

    def __init__(self, wait_s: float, deadline: float) -> None:
        self.wait_s = wait_s
        self.deadline = deadline


async def perform(doing: Doing, action: Action, ready: Callable[[], Awaitable[object]]) -> JsonValue:
    handler = ON_PAGE.get(action.type) or _ON_TAB.get(action.type)
    if handler is None:
        raise INVALID_REQUEST(f"This node cannot run {action.type}.")
    value = None
    try:
        async with (
            asyncio.timeout_at(doing.deadline) as limit,
            doing.tab.unobstructed() if action.type in ON_PAGE else nullcontext(),
        ):
            if action.type in ON_PAGE:
                await ready()
            await doing.overseer.begin(doing, action)
            value = await _handle(handler, doing, action, limit)
    except TimeoutError:
        if doing.settled is None:
            doing.tab.hung |= action.type in ON_PAGE and action.type not in ("wait", "evaluate")
            raise TIMEOUT(_too_slow(doing, action)) from None
    except RefusalError as refusal:
        raise doing.parts.refs.explain(refusal, doing.subject) from None
    except CellwrightError as error:
        # An action that opens a dialog, or that makes its own tab close, has worked.
        by_itself = DIALOG_OPEN.matches(error) or (TAB_CLOSED.matches(error) and not doing.tab.dismissed)
        if not (doing.sent and by_itself):
            raise
    except (DocumentGoneError, TargetGoneError) as error:
        if not doing.sent or doing.tab.dismissed:
            gone = STALE_REF(f"The page changed before {action.type} was done ({error.message}). Take a snapshot.")
            raise doing.tab.obstacle or gone from None
    except CdpError as error:
        raise BROWSER_ERROR(f"The browser refused {action.type}: {error.message}.") from None
    await settle(doing)
    return value


async def _handle(handler: Handler, doing: Doing, action: Action, limit: asyncio.Timeout) -> JsonValue:
    while True:
        try:
            return await handler(doing, action)
        except PostponedError as postponed:
            doing.deadline = postponed.deadline
            limit.reschedule(doing.deadline)
            await asyncio.sleep(postponed.wait_s)


def _too_slow(doing: Doing, action: Action) -> str:
    if isinstance(action, Wait) and action.ms != 0:
        name, wanted = next(item for item in action.model_dump(exclude={"type"}).items() if item[1])
        return f"The wait for {name} {str(wanted)[:200]!r} did not end within timeout_ms."
    if action.type not in ON_PAGE:
        return f"The site did not answer within timeout_ms, so {action.type} was stopped."
    done = "was sent, but the page did not finish with it" if doing.sent else "did not finish"
    return f"{action.type} {done} within timeout_ms. If the tab stays stuck, reload it or use close_tab."
