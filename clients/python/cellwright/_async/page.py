"""Reading a session's page, and its logs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright_wire.base import Listing
from cellwright_wire.bodies import BodyQuery, ResponseBody
from cellwright_wire.reading import (
    ConsoleMessage,
    Content,
    ContentQuery,
    LogQuery,
    NetworkRequest,
    PdfQuery,
    ScreenshotQuery,
    Snapshot,
    SnapshotQuery,
)


class AsyncPageReader:
    path: str
    _transport: AsyncTransport

    async def snapshot(
        self,
        *,
        mode: Literal["interactive", "full"] | None = None,
        find: str | None = None,
        ref: str | None = None,
        cursor: str | None = None,
        max_chars: int | None = None,
        tab: str | None = None,
    ) -> Snapshot:
        """Printing the result prints its lines."""
        fields = {"mode": mode, "find": find, "ref": ref, "cursor": cursor, "max_chars": max_chars, "tab": tab}
        params = as_json(build(SnapshotQuery, fields))
        return await self._transport.call(Snapshot, "GET", f"{self.path}/snapshot", params=params)

    async def screenshot(
        self,
        path: str | Path | None = None,
        *,
        format: Literal["png", "jpeg", "webp"] | None = None,
        clip: tuple[float, float, float, float] | None = None,
        full_page: bool = False,
        ref: str | None = None,
        labels: bool = False,
        max_side: int | None = None,
        tab: str | None = None,
    ) -> bytes:
        """`clip` is x, y, width and height. With a `path`, its suffix gives the default format."""
        by_suffix = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}.get(Path(path or "").suffix.lower())
        fields = {"full_page": full_page, "max_side": max_side, "tab": tab, "format": format or by_suffix}
        params = as_json(
            build(ScreenshotQuery, fields | {"ref": ref, "labels": labels, "clip": clip and ",".join(map(str, clip))})
        )
        return await self._bytes("screenshot", params, path)

    async def pdf(
        self,
        path: str | Path | None = None,
        *,
        paper: Literal["letter", "legal", "a3", "a4", "a5"] | None = None,
        landscape: bool = False,
        tab: str | None = None,
    ) -> bytes:
        params = as_json(build(PdfQuery, {"paper": paper, "landscape": landscape, "tab": tab}))
        return await self._bytes("pdf", params, path)

    async def content(
        self,
        format: Literal["markdown", "text", "html"] | None = None,
        *,
        main_content: bool = False,
        ref: str | None = None,
        cursor: str | None = None,
        max_chars: int | None = None,
        tab: str | None = None,
    ) -> Content:
        """Markdown by default. Printing the result prints the content."""
        fields = {"format": format, "main_content": main_content, "cursor": cursor, "max_chars": max_chars, "tab": tab}
        params = as_json(build(ContentQuery, fields | {"ref": ref}))
        return await self._transport.call(Content, "GET", f"{self.path}/content", params=params)

    async def console(
        self, *, errors: bool = False, cursor: str | None = None, limit: int | None = None, tab: str | None = None
    ) -> Listing[ConsoleMessage]:
        params = as_json(build(LogQuery, {"errors": errors, "cursor": cursor, "limit": limit, "tab": tab}))
        return await self._transport.call(Listing[ConsoleMessage], "GET", f"{self.path}/console", params=params)

    async def network(
        self, *, errors: bool = False, cursor: str | None = None, limit: int | None = None, tab: str | None = None
    ) -> Listing[NetworkRequest]:
        params = as_json(build(LogQuery, {"errors": errors, "cursor": cursor, "limit": limit, "tab": tab}))
        return await self._transport.call(Listing[NetworkRequest], "GET", f"{self.path}/network", params=params)

    async def response_body(self, request_id: int, *, offset: int = 0, max_chars: int | None = None) -> ResponseBody:
        """Of a request that `network` lists. Printing the result prints the body."""
        params = as_json(build(BodyQuery, {"offset": offset, "max_chars": max_chars}))
        return await self._transport.call(ResponseBody, "GET", f"{self.path}/network/{request_id}/body", params=params)

    async def _bytes(self, name: str, params: Mapping[str, Any], path: str | Path | None) -> bytes:
        data = (await self._transport.send("GET", f"{self.path}/{name}", params=params)).content
        if path is not None:
            Path(path).write_bytes(data)
        return data
