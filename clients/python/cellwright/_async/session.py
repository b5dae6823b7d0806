"""A handle on one session."""

import io
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack
from urllib.parse import quote

from pydantic import JsonValue

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.errors import ActionError
from cellwright.saving import free_path, written_whole
from cellwright_wire.actions import MAX_UPLOAD_BYTES, Action, Batch, Button, File, Step
from cellwright_wire.base import Listing
from cellwright_wire.errors import FORBIDDEN, TOO_LARGE
from cellwright_wire.forks import ForkOptions
from cellwright_wire.ids import is_id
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
from cellwright_wire.sessions import CDP_NOT_ALLOWED, SESSION_CLOSED
from cellwright_wire.sessions import Session as SessionInfo

if TYPE_CHECKING:
    from playwright.async_api import Page

Where = str | tuple[float, float]
"""A ref such as "e3", a CSS selector, or a point in the viewport."""


class StepOptions(TypedDict, total=False):
    snapshot: Literal["view", "diff", "none"]
    screenshot: bool
    tab: str | None
    timeout_ms: int | None


def target(where: Where | None) -> dict[str, Any]:
    if where is None:
        return {}
    if not isinstance(where, str):
        return {"x": where[0], "y": where[1]}
    ref = re.fullmatch(r"(?:@|\[?ref=)?(e\d+)\]?", where.strip(), re.IGNORECASE)
    return {"ref": ref[1].lower()} if ref else {"selector": where}


class AsyncSession:
    """Leaving a `with` block closes the session. A single action raises `ActionError` if it fails."""

    def __init__(self, transport: AsyncTransport, session_id: str, info: SessionInfo | None = None) -> None:
        self.id = session_id
        self._transport = transport
        self._info = info
        self.path = f"/v1/sessions/{quote(session_id, safe='')}"

    def __repr__(self) -> str:
        return f"<Session {self.id}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def info(self) -> SessionInfo:
        """The session as it was last read. `refresh` reads it again."""
        if self._info is None:
            raise RuntimeError("This session has not been read yet. Call refresh() first.")
        return self._info

    @property
    def cdp_url(self) -> str | None:
        return self.info.cdp_url

    @property
    def live_url(self) -> str | None:
        return self.info.live_url

    async def refresh(self) -> SessionInfo:
        self._info = await self._transport.call(SessionInfo, "GET", self.path)
        return self._info

    async def close(self) -> SessionInfo:
        self._info = await self._transport.call(SessionInfo, "DELETE", self.path)
        return self._info

    async def fork(self, seq: int | None = None, **options: Any) -> "AsyncSession":
        """A new session in the state that this one had after that step, or has now. `options` are `ForkOptions`."""
        return await self._copy("fork", {"seq": seq, **options})

    async def resume(self, **options: Any) -> "AsyncSession":
        """A new session that carries on from the last step of this one, whose browser crashed."""
        return await self._copy("resume", options)

    async def act(self, actions: Sequence[Action | Mapping[str, Any]], **options: Unpack[StepOptions]) -> Step:
        """Runs a batch, which stops at its first failure. It does not raise for that: look at `ok`."""
        batch = build(Batch, {"actions": list(actions), **options})
        return await self._transport.call(Step, "POST", f"{self.path}/actions", json=as_json(batch))

    async def navigate(self, url: str, **options: Unpack[StepOptions]) -> Step:
        return await self._one("navigate", options, url=url)

    async def back(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one("back", options)

    async def forward(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one("forward", options)

    async def reload(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one("reload", options)

    async def click(
        self,
        where: Where,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Sequence[str] = (),
        **options: Unpack[StepOptions],
    ) -> Step:
        return await self._one("click", options, **target(where), button=button, count=count, modifiers=modifiers)

    async def hover(self, where: Where, **options: Unpack[StepOptions]) -> Step:
        return await self._one("hover", options, **target(where))

    async def fill(self, where: Where, text: str, **options: Unpack[StepOptions]) -> Step:
        """Replaces what the field holds."""
        return await self._one("fill", options, **target(where), text=text)

    async def type(self, text: str, where: Where | None = None, **options: Unpack[StepOptions]) -> Step:
        """Types key by key, into `where` or whatever has the focus."""
        return await self._one("type", options, **target(where), text=text)

    async def press(self, key: str, where: Where | None = None, **options: Unpack[StepOptions]) -> Step:
        return await self._one("press", options, **target(where), key=key)

    async def select(self, where: Where, *choices: str, **options: Unpack[StepOptions]) -> Step:
        """Chooses options by label or by value."""
        return await self._one("select", options, **target(where), options=choices)

    async def check(self, where: Where, checked: bool = True, **options: Unpack[StepOptions]) -> Step:
        return await self._one("check", options, **target(where), checked=checked)

    async def scroll(
        self, where: Where | None = None, *, dx: float = 0, dy: float = 0, **options: Unpack[StepOptions]
    ) -> Step:
        return await self._one("scroll", options, **target(where), dx=dx, dy=dy)

    async def drag(self, source: Where, to: Where, **options: Unpack[StepOptions]) -> Step:
        return await self._one("drag", options, source=target(source), to=target(to))

    async def upload(self, where: Where, *files: str | Path | File, **options: Unpack[StepOptions]) -> Step:
        """Gives files to an input, a button that opens a chooser, or a drop zone. Each is a local path, or a file."""
        ids = []
        for file in files:
            if isinstance(file, File):
                ids.append(file.id)
            else:
                ids.append(file if isinstance(file, str) and is_id(file) else (await self.add_file(file)).id)
        return await self._one("upload", options, **target(where), files=ids)

    async def wait(
        self,
        *,
        text: str | None = None,
        text_gone: str | None = None,
        selector: str | None = None,
        url: str | None = None,
        download: bool | None = None,
        ms: int | None = None,
        **options: Unpack[StepOptions],
    ) -> Step:
        """Waits for one condition."""
        return await self._one(
            "wait", options, text=text, text_gone=text_gone, selector=selector, url=url, download=download, ms=ms
        )

    async def evaluate(self, expression: str, **options: Unpack[StepOptions]) -> JsonValue:
        step = await self._one("evaluate", {"snapshot": "none", **options}, expression=expression)
        return step.results[0].value

    async def answer_dialog(self, accept: bool = True, text: str | None = None, **options: Unpack[StepOptions]) -> Step:
        return await self._one("dialog", options, accept=accept, text=text)

    async def new_tab(self, url: str = "about:blank", **options: Unpack[StepOptions]) -> Step:
        return await self._one("new_tab", options, url=url)

    async def switch_tab(self, tab: str) -> Step:
        return await self._one("switch_tab", {}, tab=tab)

    async def close_tab(self, tab: str | None = None) -> Step:
        return await self._one("close_tab", {}, tab=tab)

    async def set_viewport(self, width: int, height: int, **options: Unpack[StepOptions]) -> Step:
        return await self._one("set_viewport", options, width=width, height=height)

    async def fill_credential(self, where: Where, credential: str, field: str, **options: Unpack[StepOptions]) -> Step:
        """Fills in a value from the vault, which the caller never sees."""
        return await self._one("fill_credential", options, **target(where), credential=credential, field=field)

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
        max_side: int | None = None,
        tab: str | None = None,
    ) -> bytes:
        """`clip` is x, y, width and height. With a `path`, its suffix gives the default format."""
        by_suffix = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}.get(Path(path or "").suffix.lower())
        fields = {"full_page": full_page, "max_side": max_side, "tab": tab, "format": format or by_suffix}
        params = as_json(build(ScreenshotQuery, fields | {"clip": clip and ",".join(map(str, clip))}))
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
        cursor: str | None = None,
        max_chars: int | None = None,
        tab: str | None = None,
    ) -> Content:
        """Markdown by default. Printing the result prints the content."""
        fields = {"format": format, "main_content": main_content, "cursor": cursor, "max_chars": max_chars, "tab": tab}
        params = as_json(build(ContentQuery, fields))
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

    async def add_file(self, source: str | Path | bytes, name: str | None = None) -> File:
        """Sends bytes to the session, or a local file, which is read a piece at a time."""
        path = None if isinstance(source, bytes) else Path(source).expanduser()
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser().open("rb") as stream:
            if stream.seek(0, io.SEEK_END) > MAX_UPLOAD_BYTES:
                raise TOO_LARGE(f"An upload may have {MAX_UPLOAD_BYTES // 2**30} GiB.")
            form = {"file": (name or (path.name if path else "file"), stream)}
            return await self._transport.call(File, "POST", f"{self.path}/files", files=form)

    async def files(self) -> list[File]:
        """Its uploads and downloads, oldest first."""
        return (await self._transport.call(Listing[File], "GET", f"{self.path}/files")).data

    async def download(self, file: File | str, path: str | Path = ".") -> Path:
        """Saves a file, a piece at a time. In a folder it gets its own name, numbered if that is taken."""
        file_id, path = file.id if isinstance(file, File) else file, Path(path).expanduser()
        async with self._transport.stream("GET", f"{self.path}/files/{quote(file_id, safe='')}") as response:
            if path.is_dir():
                known = [file] if isinstance(file, File) else await self.files()
                path = free_path(path, next(other.name for other in known if other.id == file_id))
            with written_whole(path) as sink:
                async for chunk in response.aiter_bytes(2**20):
                    sink.write(chunk)
        return path

    @asynccontextmanager
    async def playwright(self) -> AsyncIterator["Page"]:
        """The same browser's newest tab, as a Playwright page over raw CDP. Leaving the block only disconnects."""
        from playwright.async_api import async_playwright

        info = await self.refresh()
        if info.status != "running":
            raise SESSION_CLOSED(f"Session {self.id} has ended ({info.end_reason}). Create a new one.")
        if info.cdp_url is None:
            raise CDP_NOT_ALLOWED(info.cdp_refusal) if info.cdp_refusal else FORBIDDEN("This key lacks sessions:cdp.")
        async with async_playwright() as driver:
            browser = await driver.chromium.connect_over_cdp(info.cdp_url, no_defaults=True)
            try:
                context = browser.contexts[0]
                yield context.pages[-1] if context.pages else await context.new_page()
            finally:
                await browser.close()

    async def _copy(self, how: str, options: Mapping[str, Any]) -> "AsyncSession":
        body = build(ForkOptions, options).model_dump(mode="json", exclude_unset=True)
        info = await self._transport.call(SessionInfo, "POST", f"{self.path}/{how}", json=body)
        return AsyncSession(self._transport, info.id, info)

    async def _one(self, kind: str, options: StepOptions, /, **fields: Any) -> Step:
        step = await self.act([{"type": kind, **fields}], **options)
        if step.failure:
            raise ActionError(step)
        return step

    async def _bytes(self, name: str, params: Mapping[str, Any], path: str | Path | None) -> bytes:
        data = (await self._transport.send("GET", f"{self.path}/{name}", params=params)).content
        if path is not None:
            Path(path).write_bytes(data)
        return data
