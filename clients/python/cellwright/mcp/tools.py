"""The tools. Each is a request model, whose docstring and fields are what the model is shown."""

import asyncio
import base64
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic import Base64Bytes, Field

from cellwright import AsyncCellwright, AsyncSession
from cellwright._async.transport import as_json
from cellwright.mcp.files import LocalFiles
from cellwright.mcp.pictures import MAX_SIDE, cut_tiles
from cellwright.text import quoted, render_approval, render_credential, render_page, render_step
from cellwright_wire.actions import Action, ExtractData
from cellwright_wire.base import Request, without_nulls
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.reading import SCALE_HEADER, ScreenshotQuery, SnapshotQuery
from cellwright_wire.results import HeldAction, Step
from cellwright_wire.sessions import Status

Reply = list[str | bytes]
"""Text, and JPEG pictures."""

_TEXT_CHARS = 20_000
_MAX_TEXT_CHARS = 200_000
_LOG_LINES = 50
_ROWS = 500
_TILES_A_CALL = 4
_MAX_CREDENTIALS = 200
_APPROVAL_WAIT_S = 50  # Clients give up on a call after a minute.
_OPEN_STATUSES: tuple[Status, ...] = ("running", "sleeping")
PERSON_WAIT_S = 30


class Failure(str):
    """Text that marks the whole reply as an error, when it comes first."""


@dataclass(frozen=True)
class Context:
    client: AsyncCellwright
    files: LocalFiles | None = None
    opened: set[str] = field(default_factory=set)
    """The sessions that its tools have started."""


class Tool(Request):
    name: ClassVar[str]
    read_only: ClassVar[bool] = False

    @abstractmethod
    async def run(self, context: Context) -> Reply: ...


class SessionTool(Tool):
    session: str = Field(min_length=1, max_length=100)

    def handle(self, context: Context) -> AsyncSession:
        session = context.client.sessions.attach(self.session.strip())
        session.handoff_wait_s = PERSON_WAIT_S
        return session


class Open(Tool):
    """Start a browser at a URL. Returns its session id and a snapshot: a line for each element, with refs to act on."""

    name = "open"
    url: str
    profile: str | None = Field(None, description="Name of a saved login to use and update.")
    options: dict[str, Any] = Field(
        {},
        description="Any of device (iphone|ipad|android), viewport{width,height}, locale, timezone, color_scheme, "
        "geolocation{latitude,longitude}, proxy, policy.",
    )

    async def run(self, context: Context) -> Reply:
        options: dict[str, Any] = {"profile": self.profile or None, "metadata": {"client": "mcp"}, "on_idle": "sleep"}
        options |= {**without_nulls(self.options), "url": self.url}
        if metadata := self.options.get("metadata"):  # It is the caller's own data, whose nulls are values.
            options["metadata"] = metadata
        session = await context.client.sessions.create(**options)
        context.opened.add(session.id)
        step = await session.act([])
        if session.info.policy.needs_approvals:  # Its first page may have been held.
            async for held in context.client.approvals.list(status="pending", session_id=session.id):
                step.approval = HeldAction(id=held.id)
        return [f"Session: {session.id}\n{render_step(step, 0)}"]


class Act(SessionTool):
    """Run actions in order, stopping at the first failure, and wait for the page to settle. Returns what changed.
    Put all that you can foresee in one call, such as a whole form."""

    name = "act"
    actions: list[Action]
    snapshot: Literal["diff", "view", "none"] = "diff"
    screenshot: bool = False
    timeout_ms: int | None = None

    async def run(self, context: Context) -> Reply:
        for action in self.actions:
            if isinstance(action, ExtractData) and "max_rows" not in action.model_fields_set:
                action.max_rows = _ROWS
        step = await self.handle(context).act(
            self.actions, snapshot=self.snapshot, screenshot=self.screenshot, timeout_ms=self.timeout_ms
        )
        return _step_reply(step, len(self.actions))


class Snapshot(SessionTool, SnapshotQuery):
    """The page now, starting with what is on screen. `find` searches all of it for text, `ref` shows one element's
    part, and `cursor` continues."""

    name = "snapshot"
    read_only = True

    async def run(self, context: Context) -> Reply:
        page = await self.handle(context).snapshot(**self.model_dump(exclude={"session"}))
        return [f"{render_page(page)}\n{page.snapshot}"]


class Screenshot(SessionTool):
    """A picture of the viewport, whose pixels are the x and y of actions. `full_page` comes in tiles."""

    name = "screenshot"
    read_only = True
    full_page: bool = False
    labels: bool = Field(False, description="Draw each ref.")
    ref: str | None = Field(None, description="Crop to this.")
    tile: int = Field(1, ge=1)

    async def run(self, context: Context) -> Reply:
        wanted = ScreenshotQuery(
            format="jpeg",
            labels=self.labels,
            ref=self.ref,
            full_page=self.full_page,
            max_side=16_384 if self.full_page else MAX_SIDE,
        )
        path = f"{self.handle(context).path}/screenshot"
        picture = await context.client.transport.send("GET", path, params=as_json(wanted))
        scale = float(picture.headers[SCALE_HEADER])
        if not self.full_page:
            return [
                f"Scale {scale:.3g}." + " Divide by it to get x and y." * (scale != 1 and not self.ref),
                picture.content,
            ]
        tiles, count, shrunk = await asyncio.to_thread(cut_tiles, picture.content, self.tile, _TILES_A_CALL)
        if not tiles:
            raise INVALID_REQUEST(f"tile: the page has {count}")
        last = self.tile + len(tiles) - 1
        more = f" Pass tile={last + 1} for more." * (last < count)
        return [
            f"Tiles {self.tile} to {last} of {count}, from the top down, at scale {scale * shrunk:.3g}.{more}",
            *tiles,
        ]


class Read(SessionTool):
    """The page's content with its tables and links, its console or network log, or the session's files."""

    name = "read"
    read_only = True
    what: Literal["markdown", "text", "html", "console", "network", "files"] = "markdown"
    errors: bool = Field(False, description="Only a log's errors.")
    body: int | None = Field(None, description="A request's id.")
    main_content: bool = False
    ref: str | None = None
    cursor: str | None = None
    max_chars: int = Field(_TEXT_CHARS, le=_MAX_TEXT_CHARS)

    async def run(self, context: Context) -> Reply:
        session, cursor = self.handle(context), None
        if self.body is not None:
            offset = int(self.cursor) if self.cursor and self.cursor.isdecimal() else 0
            response = await session.response_body(self.body, offset=offset, max_chars=self.max_chars)
            lines, cursor = [response.body], str(response.next_offset or "") or None
        elif self.what == "files":
            lines = [f"{f.id} {f.kind} {quoted(f.name)} {f.size} bytes, {f.status}" for f in await session.files()]
        elif self.what == "console":
            messages = await session.console(errors=self.errors, cursor=self.cursor, limit=_LOG_LINES)
            lines, cursor = [f"{m.level} {quoted(m.text)}" for m in messages.data], messages.next_cursor
        elif self.what == "network":
            requests = await session.network(errors=self.errors, cursor=self.cursor, limit=_LOG_LINES)
            lines = [f"{r.id} {r.method} {r.url[:200]} {r.error or r.status or 'pending'}" for r in requests.data]
            cursor = requests.next_cursor
        else:
            page = await session.content(
                format=self.what,
                main_content=self.main_content,
                ref=self.ref,
                cursor=self.cursor,
                max_chars=self.max_chars,
            )
            lines, cursor = [render_page(page), page.content], page.next_cursor
        return ["\n".join(lines or ["None."]) + (f"\n(More: pass cursor={quoted(cursor)}.)" if cursor else "")]


class Scrape(Tool):
    """One URL as Markdown, with no session to open or close."""

    name = "scrape"
    read_only = True
    url: str
    main_content: bool = Field(True, description="Default true: no menus.")
    offset: int = Field(0, ge=0)
    max_chars: int = Field(_TEXT_CHARS, ge=1, le=_MAX_TEXT_CHARS)

    async def run(self, context: Context) -> Reply:
        page = await context.client.scrape(self.url, main_content=self.main_content)
        text, end = page.markdown or "", self.offset + self.max_chars
        more = f"\n({len(text) - end} more characters: pass offset={end}.)" * (end < len(text))
        state = f"HTTP {page.status}" + ", still loading" * (not page.settled)
        return [f"{render_page(page)} ({state})\n{text[self.offset : end]}{more}"]


class Upload(SessionTool):
    """Give a file to a file input, or to the button that opens one. Pass its `text` or its `base64`."""

    name = "upload"
    ref: str
    file_name: str
    text: str | None = None
    base64: Base64Bytes | None = None

    async def run(self, context: Context) -> Reply:
        if (self.text is None) == (self.base64 is None):
            raise INVALID_REQUEST("give one of text and base64")
        session = self.handle(context)
        file = await session.add_file(self.base64 or (self.text or "").encode(), self.file_name)
        return _step_reply(
            await session.act([{"type": "upload", "ref": self.ref, "files": [file.id]}], snapshot="diff"), 1
        )


class UploadLocal(SessionTool):
    """Give local files to a file input, or to the button that opens one."""

    name = "upload"
    ref: str
    paths: list[str] = Field(min_length=1, max_length=100)

    async def run(self, context: Context) -> Reply:
        assert context.files is not None
        session, paths = self.handle(context), list(map(context.files.check, self.paths))
        files = [(await session.add_file(path)).id for path in paths]
        return _step_reply(await session.act([{"type": "upload", "ref": self.ref, "files": files}], snapshot="diff"), 1)


class Download(SessionTool):
    """The start of a downloaded text file, and the URL of all of it."""

    name = "download"
    read_only = True
    file: str = Field(pattern=r"^\w+$")

    async def run(self, context: Context) -> Reply:
        transport, path = context.client.transport, f"{self.handle(context).path}/files/{self.file}"
        async with transport.stream("GET", path) as reply:
            start = await anext(reply.aiter_bytes(_TEXT_CHARS), b"")
        text = "It is not text." if b"\0" in start else start.decode(errors="replace")
        return [f"GET {transport.url}{path} with the API key has the whole file.\n{text}"]


class DownloadLocal(SessionTool):
    """Save a downloaded file to a local folder, or to a new path."""

    name = "download"
    file: str
    path: str

    async def run(self, context: Context) -> Reply:
        assert context.files is not None
        session, path = self.handle(context), context.files.check(self.path)
        if path.is_dir():
            names = {file.id: file.name for file in await session.files()}
            path = context.files.check(str(path / names.get(self.file, self.file).replace("/", "_")))
        if path.exists():
            raise INVALID_REQUEST(f"{path} exists. Give a new path.")
        return [f"Saved {await session.download(self.file, path)}"]


class Credentials(Tool):
    """The logins that fill_credential can enter: names, fields and origins, never values."""

    name = "credentials"
    read_only = True
    find: str = ""

    async def run(self, context: Context) -> Reply:
        lines = [render_credential(credential) async for credential in context.client.credentials.list()]
        lines = [line for line in lines if self.find.strip().casefold() in line.casefold()]
        more = ["(More: pass find.)"] * (len(lines) > _MAX_CREDENTIALS)
        return ["\n".join([*lines[:_MAX_CREDENTIALS], *more] or ["None."])]


class AwaitApproval(Tool):
    """Wait for a person to decide a held action. If approved it has run, and this returns the page. If it is still
    pending, call again."""

    name = "await_approval"
    read_only = True
    approval: str = Field(min_length=1, max_length=100)

    async def run(self, context: Context) -> Reply:
        approval = await context.client.approvals.wait(self.approval.strip(), timeout_s=_APPROVAL_WAIT_S)
        went_well = approval.step.ok if approval.step else approval.status == "pending"
        return [render_approval(approval) if went_well else Failure(render_approval(approval))]


class Sessions(Tool):
    """The open sessions, with URLs to watch them at."""

    name = "sessions"
    read_only = True

    async def run(self, context: Context) -> Reply:
        lines: list[str] = []
        for status in _OPEN_STATUSES:
            async for session in context.client.sessions.list(status=status):
                if len(lines) == _LOG_LINES:
                    return ["\n".join([*lines, "(There are more.)"])]
                opened = f"opened {session.info.created_at:%Y-%m-%d %H:%M:%S} UTC"
                lines.append(f"{session.id} {status}, {opened} {session.live_url or ''}".strip())
        return ["\n".join(lines or ["None."])]


class Close(SessionTool):
    """End a session, and save its profile."""

    name = "close"

    async def run(self, context: Context) -> Reply:
        closed = await self.handle(context).close()
        return [f"Session {closed.id} is {closed.status}."]


def tools_for(*, local: bool) -> list[type[Tool]]:
    files: list[type[Tool]] = [UploadLocal, DownloadLocal] if local else [Upload, Download]
    return [Open, Act, Snapshot, Screenshot, Read, Scrape, *files, Credentials, AwaitApproval, Sessions, Close]


def _step_reply(step: Step, asked: int) -> Reply:
    text = render_step(step, asked)
    return [text if step.ok else Failure(text), *([base64.b64decode(step.screenshot)] if step.screenshot else [])]
