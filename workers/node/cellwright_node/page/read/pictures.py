"""Screenshots and PDFs. Every picture of a page is taken here."""

import asyncio
import base64
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from weakref import WeakKeyDictionary

from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.model.frames import DocumentGoneError
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.labels import area_of, labelled
from cellwright_node.page.read.masks import apply_masks, masks_needed
from cellwright_wire.errors import INVALID_REQUEST, TOO_LARGE
from cellwright_wire.reading import MAX_PDF_BYTES, MAX_SCREENSHOT_PIXELS, PdfQuery, ScreenshotQuery

Area = tuple[float, float, float, float]

_MAX_SIDE = {"png": 65_000, "jpeg": 65_000, "webp": 16_000}
_INCHES = {"letter": (8.5, 11), "legal": (8.5, 14), "a3": (11.69, 16.54), "a4": (8.27, 11.69), "a5": (5.83, 8.27)}
_MARGINS = {f"margin{side}": 0.4 for side in ("Top", "Bottom", "Left", "Right")}


class Pictures:
    def __init__(self, refs: Refs) -> None:
        self._refs = refs
        self._turns: WeakKeyDictionary[Tab, asyncio.Lock] = WeakKeyDictionary()

    async def viewport(self, tab: Tab, quality: int = 70) -> str:
        """A JPEG in base64, with one pixel for each CSS pixel."""
        return await self._capture(tab, {"format": "jpeg", "quality": quality})

    async def screenshot(self, tab: Tab, query: ScreenshotQuery) -> tuple[str, float]:
        """The image in base64, and its pixels per CSS pixel."""
        part = None
        if query.ref:
            with self._refs.element(query.ref, tab) as element:
                part = await area_of(element)
        beyond_screen = query.full_page or part is not None
        async with labelled(tab, self._refs, beyond_screen=beyond_screen) if query.labels else nullcontext():
            return await self._screenshot(tab, query, part)

    async def _screenshot(self, tab: Tab, query: ScreenshotQuery, part: Area | None) -> tuple[str, float]:
        params: Params = {"format": query.format} | ({} if query.format == "png" else {"quality": query.quality})
        if not (query.clip or query.full_page or query.max_side or part):
            return await self._capture(tab, params), 1
        if query.full_page:
            await tab.main.document.script.load_images(False, 3000)
        layout = await tab.session.send("Page.getLayoutMetrics")
        screen, page = layout["cssVisualViewport"], layout["cssContentSize"]
        if part:
            area = (max(0, screen["pageX"] + part[0]), max(0, screen["pageY"] + part[1]), part[2], part[3])
        elif query.full_page:
            area = (0, 0, max(page["width"], screen["clientWidth"]), max(page["height"], screen["clientHeight"]))
        else:
            area = (screen["pageX"], screen["pageY"], screen["clientWidth"], screen["clientHeight"])
        x, y, width, height = _clipped(area, query.clip) if query.clip else area
        side = min(query.max_side or math.inf, _MAX_SIDE[query.format])
        scale = min(1, side / max(width, height), math.sqrt(MAX_SCREENSHOT_PIXELS / (width * height)))
        beyond = bool(query.full_page or part) and (area[2] > screen["clientWidth"] or area[3] > screen["clientHeight"])
        if query.clip or part or beyond or scale < 1:
            # Chromium never answers if a side comes to nothing.
            width, height = max(width, 1 / scale), max(height, 1 / scale)
            clip = {"x": x, "y": y, "width": width, "height": height, "scale": scale}
            params |= {"clip": clip, "captureBeyondViewport": beyond}
        return await self._capture(tab, params), scale

    async def pdf(self, tab: Tab, query: PdfQuery) -> bytes:
        width, height = _INCHES[query.paper]
        params = {"paperWidth": width, "paperHeight": height, "landscape": query.landscape, "printBackground": True}
        async with self._posing(tab):
            printed = await tab.session.send("Page.printToPDF", params | _MARGINS | {"transferMode": "ReturnAsStream"})
        stream, document = {"handle": printed["stream"]}, bytearray()
        try:
            while True:
                chunk = await tab.session.send("IO.read", stream | {"size": 2**20})
                document += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
                if len(document) > MAX_PDF_BYTES:
                    raise TOO_LARGE(f"This page's PDF is over the limit of {MAX_PDF_BYTES // 2**20} MiB.")
                if chunk["eof"]:
                    return await asyncio.to_thread(tab.redactor.data, bytes(document))  # Its links are not drawn.
        finally:
            with suppress(CdpError):
                await tab.session.post("IO.close", stream)

    async def still(self, tab: Tab) -> None:
        """Waits for a picture that is being taken, since the page may be laid out differently until then."""
        if (turn := self._turns.get(tab)) and turn.locked():
            async with turn:
                pass

    @asynccontextmanager
    async def _posing(self, tab: Tab) -> AsyncIterator[None]:
        async with self._turns.setdefault(tab, asyncio.Lock()):
            cover = await apply_masks(tab)
            yield
            if not masks_needed(tab).items() <= cover.items():
                raise DocumentGoneError("Page.captureScreenshot", "the page changed while it was being pictured")

    async def _capture(self, tab: Tab, params: Params) -> str:
        async with self._posing(tab):
            return str((await tab.session.send("Page.captureScreenshot", params | {"optimizeForSpeed": True}))["data"])


def _clipped(area: Area, clip: str) -> Area:
    try:
        x, y, width, height = numbers = [float(part) for part in clip.split(",")]
        if not all(map(math.isfinite, numbers)):
            raise ValueError
    except ValueError:
        raise INVALID_REQUEST("clip: four numbers, as x,y,width,height") from None
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, area[2]), min(y + height, area[3])
    if right - left < 1 or bottom - top < 1:
        raise INVALID_REQUEST(f"clip: it has nothing in common with the picture, which is {area[2]:g} by {area[3]:g}")
    return area[0] + left, area[1] + top, right - left, bottom - top
