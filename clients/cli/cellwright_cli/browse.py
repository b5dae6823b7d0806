"""Commands that drive a session. One whose action fails prints the page as it is now, and exits 1."""

import json as jsonlib
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from cellwright import Cellwright, Session
from cellwright.rendering import quoted, render_page, render_step
from cellwright.targets import target
from cellwright_cli.arguments import json_object, parse_json
from cellwright_cli.current import DEFAULTS, Common, remember
from cellwright_cli.terminal import printable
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
    policy: str = "{}",
    json: bool = False,
) -> None:
    """Start a session at a URL, and print its snapshot. Later commands in this folder use that session.

    Parameters
    ----------
    profile
        A saved login to use and update.
    viewport
        Such as 1280x720.
    policy
        As JSON, such as '{"approvals": "destructive"}'. It can only tighten the key's and the workspace's.
    """
    width, _, height = (viewport or "").lower().partition("x")
    size: dict[str, Any] | None = {"width": width, "height": height} if viewport else None
    session = Cellwright().sessions.create(
        url,
        profile=profile,
        viewport=size,
        locale=locale,
        timezone=timezone,
        policy={"idle_timeout_s": idle_timeout_s} | json_object(policy, "--policy"),
    )
    _enter(session, json=json)


def fork(seq: int | None = None, *, url: str | None = None, common: Common = DEFAULTS) -> None:
    """Start a session in the state that this one has now, or had after a step. Later commands use the new one.

    Parameters
    ----------
    seq
        The step's number, as `cellwright recording` lists it.
    url
        Open this in place of the original's tabs.
    """
    _enter(common.handle().fork(seq, url=url), json=common.json)


def _enter(session: Session, *, json: bool) -> None:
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


def fill_credential(where: str, credential: str, field: str, *, enter: bool = False, common: Common = DEFAULTS) -> None:
    """Fill in a value from the vault, such as its username, password or totp. With --enter, then press Enter."""
    filling = {"type": "fill_credential", "credential": credential, "field": field, **target(where)}
    _run(common, filling, *[{"type": "press", "key": "Enter"}] * enter)


def check(where: str, *, off: bool = False, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "check", "checked": not off, **target(where)})


def back(*, common: Common = DEFAULTS) -> None:
    _run(common, {"type": "back"})


def wait(
    text: Text | None = None,
    *,
    text_gone: str | None = None,
    selector: str | None = None,
    url: str | None = None,
    download: bool | None = None,
    common: Common = DEFAULTS,
) -> None:
    conditions = {"text": text, "text_gone": text_gone, "selector": selector, "url": url, "download": download}
    _run(common, {"type": "wait", **conditions})


def evaluate(expression: Text, *, common: Common = DEFAULTS) -> None:
    print(printable(jsonlib.dumps(common.handle().evaluate(expression), ensure_ascii=False)))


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
    parsed = parse_json(sys.stdin.buffer.read() if actions == "-" else actions, "The list of actions")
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
