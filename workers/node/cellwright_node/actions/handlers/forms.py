"""Choosing, ticking and uploading. Each reads its result back, and fails if the page did not take it."""

from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from cellwright_node.actions.handlers.combobox import choose_in_combobox
from cellwright_node.actions.handlers.context import ActionContext, handles, read_back
from cellwright_node.actions.handlers.mouse import PRESS
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.input.locate import Located
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.frames import RefusalError
from cellwright_wire.actions import Check, Select, Upload
from cellwright_wire.results import NO_EFFECT, WRONG_ELEMENT

_CHOOSER_OPENS_S = 2


@handles(Select)
async def select(context: ActionContext, action: Select) -> JsonValue:
    try:
        found = await context.locate(action, Needs("select", enabled=True, point=True))
    except RefusalError as refusal:
        # Libraries hide the select, and draw a stand-in that follows it.
        if refusal.code != "not_visible":
            raise
        found = await context.locate(action, Needs("select", enabled=True))
    if found.described["tag"] != "select":
        return [*await choose_in_combobox(context, found, action.options)]
    if context.guard.weighs_input:
        await context.guard.before_choice(context, found, await found.element.script.labels_for(action.options))
    context.sent = True
    labels = await found.element.script.choose(action.options)
    await settle(context)
    if await read_back(found.element.script.chosen_in()) not in (None, labels):
        raise NO_EFFECT(f"{context.subject} went back to its earlier choice.")
    return [*labels]


@handles(Check)
async def check(context: ActionContext, action: Check) -> None:
    found = await context.locate(action, Needs("check"))
    if await found.element.script.is_ticked(action.checked):
        return
    found = await context.locate(action, replace(PRESS, field="check"))
    await context.press_at(found.spot)
    context.sent = True
    await context.input.click(found.spot)
    await settle(context)
    if not context.tab.obstacle and await read_back(found.element.script.is_ticked(action.checked)) is False:
        raise NO_EFFECT(f"{context.subject} was clicked, but is still {'unchecked' if action.checked else 'checked'}.")


@handles(Upload)
async def upload(context: ActionContext, action: Upload) -> None:
    paths = [await context.page.files.offer(file_id) for file_id in action.files]
    found = await context.locate(action, Needs("file", enabled=True))
    if await found.element.script.takes_files(len(paths)):
        field: Params = {"objectId": await found.element.document.handle(found.element.id)}
    elif chooser := await _open_chooser(context, found := await context.locate(action, PRESS)):
        if len(paths) > 1 and chooser["mode"] == "selectSingle":
            raise WRONG_ELEMENT(f"{context.subject} takes one file.")
        if "backendNodeId" not in chooser:
            raise WRONG_ELEMENT(f"{context.subject} asks for a folder or a place to save, which upload cannot give.")
        field = {"backendNodeId": chooser["backendNodeId"]}
    else:
        await _drop(context, found, paths)
        return
    context.sent = True
    await found.session.send("DOM.setFileInputFiles", field | {"files": paths})
    if "objectId" in field and await read_back(found.element.script.took_files(len(paths))) is False:
        raise NO_EFFECT(f"{context.subject} did not take the files.")


async def _drop(context: ActionContext, zone: Located, paths: list[str]) -> None:
    document, mouse = zone.element.document, context.input
    await document.script.watch_drag()
    await mouse.drag_files(zone.spot, paths, "dragEnter", "dragOver")
    if not await document.script.takes_drop():
        await mouse.drag_files(zone.spot, paths, "dragCancel")
        raise WRONG_ELEMENT(f"{context.subject} is no file input, opens no file chooser and takes no dropped file.")
    context.sent = True
    await mouse.drag_files(zone.spot, paths, "drop")


async def _open_chooser(context: ActionContext, button: Located) -> Params | None:
    opened: list[Params] = []
    stop = button.session.on("Page.fileChooserOpened", opened.append)
    try:
        await button.session.send("Page.setInterceptFileChooserDialog", {"enabled": True})
        await button.element.document.script.expect_chooser()
        await context.input.click(await context.press_at(button.spot))
        if not opened:
            await button.element.document.script.settle(_CHOOSER_OPENS_S * 1000)
        return opened[0] if opened else None
    finally:
        stop()
        with suppress(CdpError):
            await button.session.post("Page.setInterceptFileChooserDialog", {"enabled": False})
