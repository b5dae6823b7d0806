"""Commands that drive a session. One whose action fails prints the page as it is now, and exits 1."""

import json as jsonlib
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from cellwright import Cellwright
from cellwright.rendering import quoted, render_page, render_step
from cellwright.targets import target
from cellwright_cli.current import DEFAULTS, Common, printable, remember
from cellwright_cli.failure import CommandError
from cellwright_wire.sessions import Status

Text = Annotated[str, Parameter(allow_leading_hyphen=True)]


def open_page(
    url: str = "about:blank",
    *,
    profile: str | None = None,
    viewport: str | None = None,
    locale: str | None = None,
    timezone: str | None = None,
    idle_timeout_s: int | None = None,
    json: bool = False,
) -> None:
    """Start a session at a URL, and print its snapshot. Later commands in this folder use that session.

    Parameters
    ----------
    profile
        A saved login to use and update.
    viewport
        Such as 1280x720.
    """
    width, _, height = (viewport or "").lower().partition("x")
    size: dict[str, Any] | None = {"width": width, "height": height} if viewport else None
    session = Cellwright().sessions.create(
        url,
        profile={"name": profile} if profile else None,
        viewport=size,
        locale=locale,
        timezone=timezone,
        policy={"idle_timeout_s": idle_timeout_s},
    )
    remember(session.id)
    step = session.act([])
    if json:
        page = step.model_dump(include={"url", "title", "snapshot"})
        print(jsonlib.dumps(session.info.model_dump(mode="json") | page, ensure_ascii=False))
    else:
        print(printable(f"Session: {session.id}\n{render_step(step, 0)}"))


def goto(url: str, *, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "navigate", "url": url})


def click(where: str, *, count: int = 1, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "click", "count": count, **target(where)})


def fill(where: str, text: Text, *, enter: bool = False, common: Common = DEFAULTS) -> None:
    """Replace what a field holds. With --enter, then press Enter."""
    _run(common, {"type": "fill", "text": text, **target(where)}, *[{"type": "press", "key": "Enter"}] * enter)


def press(key: Text, where: str | None = None, *, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "press", "key": key, **target(where)})


def select(where: str, *options: str, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "select", "options": options, **target(where)})


def scroll(dy: float = 600, where: str | None = None, *, dx: float = 0, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "scroll", "dx": dx, "dy": dy, **target(where)})


def upload(where: str, *paths: Path, common: Common = DEFAULTS) -> None:
    session = common.handle()
    _run(common, {"type": "upload", "files": [session.add_file(path).id for path in paths], **target(where)})


def act(actions: Text, *, common: Common = DEFAULTS) -> None:
    """Run one action or a list of them, such as '[{"type": "wait", "text": "Done"}]'. Use - for standard input."""
    try:
        parsed = jsonlib.loads(sys.stdin.buffer.read() if actions == "-" else actions)
    except (ValueError, RecursionError) as error:
        raise CommandError(f"The actions are not JSON: {error}") from None
    _run(common, *(parsed if isinstance(parsed, list) else [parsed]))


def snapshot(
    *,
    find: str | None = None,
    ref: str | None = None,
    full: bool = False,
    cursor: str | None = None,
    max_chars: int | None = None,
    common: Common = DEFAULTS,
) -> None:
    mode: Literal["full"] | None = "full" if full else None
    page = common.handle().snapshot(mode=mode, find=find, ref=ref, cursor=cursor, max_chars=max_chars)
    common.show(page, f"{render_page(page)}\n{page.snapshot}")


def content(
    *,
    format: Literal["markdown", "text", "html"] = "markdown",
    main_content: bool = False,
    cursor: str | None = None,
    max_chars: int | None = None,
    common: Common = DEFAULTS,
) -> None:
    page = common.handle().content(format=format, main_content=main_content, cursor=cursor, max_chars=max_chars)
    common.show(page, page.content + (f"\n(More: pass --cursor {page.next_cursor})" if page.next_cursor else ""))


def screenshot(path: Path = Path("screenshot.png"), *, full_page: bool = False, common: Common = DEFAULTS) -> None:
    """Save a picture of the page as .png, .jpg or .webp, or print it to .pdf."""
    session = common.handle()
    data = session.pdf(path) if path.suffix.lower() == ".pdf" else session.screenshot(path, full_page=full_page)
    print(jsonlib.dumps({"path": str(path), "size": len(data)}) if common.json else path)


def download(file: str | None = None, path: Path = Path(), *, common: Common = DEFAULTS) -> None:
    """List the session's files, or save the one with this id."""
    session = common.handle()
    if file is not None:
        saved = session.download(file, path)
        print(jsonlib.dumps({"path": str(saved)}) if common.json else printable(str(saved)))
    elif common.json:
        print(jsonlib.dumps({"data": [entry.model_dump() for entry in session.files()]}))
    else:
        for entry in session.files():
            print(printable(f"{entry.id}  {entry.kind:8}  {entry.status:11}  {entry.size:>12}  {quoted(entry.name)}"))


def list_sessions(*, status: Status | Literal["all"] = "running", limit: int = 50, json: bool = False) -> None:
    listed = Cellwright().sessions.list(status=None if status == "all" else status)
    sessions = [session.info for _, session in zip(range(limit), listed, strict=False)]
    if json:
        print(jsonlib.dumps({"data": [info.model_dump(mode="json") for info in sessions]}))
        return
    for info in sessions:
        print(f"{info.id}  {info.created_at.astimezone():%Y-%m-%d %H:%M}  {info.status}  {info.end_reason or ''}")


def close(session_id: str | None = None, *, common: Common = DEFAULTS) -> None:
    closed = (Common(session=session_id) if session_id else common).handle().close()
    common.show(closed, f"Session {closed.id} is {closed.status}.")


def _run(common: Common, *actions: dict[str, Any]) -> None:
    step = common.handle().act(actions, snapshot="view" if common.json else "diff")
    common.show(step, render_step(step, len(actions)))
    sys.exit(not step.ok)
