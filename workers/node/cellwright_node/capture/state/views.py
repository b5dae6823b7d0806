"""Reads a tab's drafts and scroll positions, and gives them back to a fresh copy of its page."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import cast

from cellwright_node.capture.state.script import WorldScript
from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import View, ViewFunctions
from cellwright_node.page.model.frames import Frame
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_protocol.states import FieldValue, FrameView, TabView

_MAX_FRAMES = 50
_MAX_NOTES = 20


def frames_of(tab: Tab) -> dict[str, Frame]:
    """By a name that each will have again. A draft goes back only to the address that it was written at."""

    def named() -> Iterator[tuple[str, Frame]]:
        seen: Counter[str] = Counter()
        for frame in list(tab.frames.values())[:_MAX_FRAMES]:
            address = f"{len(frame.lineage)} {frame.document.origin} {frame.url}"
            seen[address] += 1
            yield f"{address} {seen[address]}", frame

    return dict(named())


def view_script(frame: Frame) -> ViewFunctions:
    document = frame.document
    script = document.other_scripts.setdefault("views", WorldScript(document.session, frame.id, "views").functions)
    return cast(ViewFunctions, script)


def as_argument(view: FrameView) -> View:
    return cast(View, view.model_dump(exclude={"frame"}) | {"leftOut": []})


async def read_view(tabs: Tabs, tab: Tab, wait_s: float, earlier: TabView | None) -> TabView:
    """A frame that does not answer keeps what it had in the `earlier` view."""
    view = TabView()

    def fall_back(name: str, why: str) -> None:
        view.frames += [frame for frame in (earlier.frames if earlier else ()) if frame.frame == name]
        view.left_out.append(f"{why}, so the last that was entered in it may be missing")

    async def read(name: str, frame: Frame) -> None:
        if tab.dialog:
            fall_back(name, "the page had a dialog open, which is gone")
            return
        try:
            async with asyncio.timeout(wait_s):
                found = await view_script(frame).read()
        except (CdpError, TimeoutError):
            if not frame.removed:
                fall_back(name, "a page did not answer")
            return
        fields, left_out = [], found["leftOut"]
        for field in (FieldValue(**field) for field in found["fields"]):
            if _holds_secret(tabs, field.value) or _holds_secret(tabs, field.html):
                left_out.append((field.label, "holds a secret, which is never kept"))
            else:
                fields.append(field)
        view.left_out += [f"the field {label!r} {why}" for label, why in left_out]
        if fields or found["scrolls"]:
            view.frames.append(FrameView(frame=name, fields=fields, scrolls=found["scrolls"], focus=found["focus"]))

    if tab.url != "about:blank" or len(tab.frames) > 1:
        frames = {name: frame for name, frame in frames_of(tab).items() if _may_hold_drafts(frame)}
        await asyncio.gather(*(read(name, frame) for name, frame in frames.items()))
    view.frames.sort(key=lambda frame: frame.frame)
    view.left_out = sorted(set(view.left_out))[:_MAX_NOTES]
    return view


def _may_hold_drafts(frame: Frame) -> bool:
    """A frame that has not loaded yet may never answer."""
    return frame.parent is None or (bool(frame.url) and not frame.loader)


def _holds_secret(tabs: Tabs, text: str) -> bool:
    return tabs.passwords.text(tabs.redactor.text(text)) != text
