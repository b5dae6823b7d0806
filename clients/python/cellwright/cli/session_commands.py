"""The browsing commands that start sessions, list them or move files. They go through the SDK."""

import json as jsonlib
import os
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from cellwright import Cellwright, Session
from cellwright.cli.actions import run_action
from cellwright.cli.arguments import json_object
from cellwright.cli.current import current_session, note_for
from cellwright.cli.terminal import printable
from cellwright.text import quoted, render_step
from cellwright_wire.private_files import write_private
from cellwright_wire.sessions import Status


def open_page(
    *, url: str, viewport: str | None, idle_timeout_s: int | None, policy: str, json: bool, **options: Any
) -> None:
    width, _, height = (viewport or "").lower().partition("x")
    size: dict[str, Any] | None = {"width": width, "height": height} if viewport else None
    if place := options["geolocation"]:
        options["geolocation"] = dict(zip(("latitude", "longitude", "accuracy"), place.split(","), strict=False))
    limits = {"idle_timeout_s": idle_timeout_s} | json_object(policy, "--policy")
    _enter(Cellwright().sessions.create(url, viewport=size, policy=limits, **options), json=json)


def fork(*, seq: int | None, url: str | None, session: str | None, json: bool) -> None:
    _enter(_handle(session).fork(seq, url=url), json=json)


def upload(*, where: str, paths: list[str], session: str | None, json: bool) -> int:
    handle = _handle(session)
    files = [handle.add_file(path).id for path in paths]
    return run_action(type="upload", where=where, files=files, session=handle.id, json=json)


def screenshot(*, path: str, session: str | None, json: bool, **options: Any) -> None:
    handle = _handle(session)
    data = handle.pdf(path) if path.lower().endswith(".pdf") else handle.screenshot(path, **options)
    print(jsonlib.dumps({"path": path, "size": len(data)}) if json else path)


def download(*, file: str | None, path: str, session: str | None, json: bool) -> None:
    handle = _handle(session)
    if file is not None:
        saved = handle.download(file, path)
        print(jsonlib.dumps({"path": str(saved)}) if json else printable(str(saved)))
    elif json:
        print(jsonlib.dumps({"data": [entry.model_dump() for entry in handle.files()]}))
    else:
        for entry in handle.files():
            print(printable(f"{entry.id}  {entry.kind:8}  {entry.status:11}  {entry.size:>12}  {quoted(entry.name)}"))


def list_sessions(
    *,
    status: Status | Literal["open", "all"] | None,
    failed: bool,
    start: str | None,
    end: str | None,
    limit: int,
    json: bool,
) -> None:
    status = status or ("all" if failed or start or end else "open")
    statuses: list[Status | None] = (
        ["running", "sleeping"] if status == "open" else [None if status == "all" else status]
    )
    listing = Cellwright().sessions.list
    listed = chain.from_iterable(listing(status=each, failed=failed or None, start=start, end=end) for each in statuses)
    sessions = [session.info for _, session in zip(range(limit), listed, strict=False)]
    if json:
        print(jsonlib.dumps({"data": [info.model_dump(mode="json") for info in sessions]}))
        return
    for info in sessions:
        failures = f"failed steps: {info.failed_steps}" if info.failed_steps else None
        notes = filter(None, (info.status, info.end_reason, failures))
        print(info.id, f"{info.created_at.astimezone():%Y-%m-%d %H:%M}", *notes, sep="  ")


def warm(*, count: int, for_s: int | None, region: str | None, json: bool) -> None:
    given = Cellwright().sessions.warm(count, for_s=for_s, region=region)
    until = f"{given.expires_at.astimezone():%H:%M}"
    print(given.model_dump_json() if json else f"{given.ready} of {count} browsers are ready, until {until}.")


def _handle(session: str | None) -> Session:
    session_id = current_session(session)
    return Cellwright().sessions.attach(session_id)


def _enter(session: Session, *, json: bool) -> None:
    write_private(Path(note_for(os.getcwd())), session.id.encode())
    step = session.act([])
    if json:
        page = step.model_dump(include={"url", "title", "snapshot"})
        print(jsonlib.dumps(session.info.model_dump(mode="json") | page, ensure_ascii=False))
    else:
        print(printable(f"Session: {session.id}\n{render_step(step, 0)}"))
