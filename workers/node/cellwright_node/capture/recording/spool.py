"""Bundles that wait for the plane. One is published by its sidecar, and deleted only by an exact ACK.

    spool/SESSION.bundle, spool/SESSION.ready
    quarantine/            whatever failed its check, under the same names

The methods that touch a bundle block, so the node calls them through `run`.
"""

import asyncio
import hashlib
import os
import stat
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ParamSpec, TypeVar

import structlog

from cellwright_plumbing.disk import free_bytes, needing_room
from cellwright_protocol.bundles import ACK_MISMATCH, MAX_LISTED, UNKNOWN_BUNDLE, Ack, Ready
from cellwright_protocol.recording.bundle import Contents, write_bundle
from cellwright_wire.private_files import sync_folder
from cellwright_wire.recordings import CANNOT_RECORD

log = structlog.get_logger()
P = ParamSpec("P")
T = TypeVar("T")

_FIRST_REMINDER_S = 1
_REMIND_S = 30
_MAX_REMINDERS = 100
_MAX_SIDECAR_BYTES = 4096


class Spool:
    def __init__(self, node_dir: Path, min_free_bytes: int) -> None:
        self.folder = node_dir / "spool"
        self._quarantine = node_dir / "quarantine"
        self._min_free_bytes = min_free_bytes
        self._ready: dict[str, Ready] = {}
        self._remind_at: dict[str, float] = {}
        self._checked = threading.Event()
        self._threads = ThreadPoolExecutor(8, "spool")
        for folder in (self.folder, self._quarantine):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    async def run(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """On threads of its own, so that large bundles hold up nothing that live sessions do."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, partial(method, *args, **kwargs))

    def require_room(self) -> None:
        """It takes microseconds, and is on the path of every create."""
        with suppress(OSError):
            writable = self.folder.is_dir() and os.access(self.folder, os.W_OK)
            if writable and free_bytes(self.folder) >= self._min_free_bytes:
                return
        log.error("the spool is full or cannot be written", folder=str(self.folder))
        raise CANNOT_RECORD("The node has no room to record. Try again shortly, or tell the operator.")

    def revalidate(self) -> None:
        """At start-up. Nothing is published, offered or deleted until it is done."""
        try:
            for sidecar in self.folder.glob("*.ready"):
                if ready := self._verified(sidecar.stem):
                    self._ready[ready.session_id], self._remind_at[ready.session_id] = ready, 0
            good = {name for session_id in self._ready for name in _names(session_id)}
            for name in {path.name for path in self.folder.iterdir()} - good:
                self._set_aside(name)
        finally:
            self._checked.set()

    def publish(self, contents: Contents, scratch: Path) -> None:
        """Safe to repeat. Drafts are made in `scratch`, so that the spool never holds a part of a file."""
        self._checked.wait()
        session_id = contents.spec.id
        if session_id in self._ready:
            return
        bundle, sidecar = _names(session_id)
        try:
            with needing_room("the recording is not packed yet"):
                contents.recording.flush()
                ready = write_bundle(contents, scratch / bundle, bundle)
                with (scratch / sidecar).open("wb") as file:
                    file.write(ready.model_dump_json().encode())
                    file.flush()
                    os.fsync(file.fileno())
                # Should a power cut keep only the sidecar, the next start finds it without its bundle.
                for name in (bundle, sidecar):
                    (scratch / name).replace(self.folder / name)
        finally:
            (scratch / bundle).unlink(missing_ok=True)  # A draft that did not fit must give its room back.
        sync_folder(self.folder)
        self._ready[session_id], self._remind_at[session_id] = ready, time.monotonic() + _FIRST_REMINDER_S

    def get(self, session_id: str) -> Ready:
        self._checked.wait()
        if ready := self._ready.get(session_id):
            return ready
        raise UNKNOWN_BUNDLE("This node has no such bundle.")

    def session_ids(self) -> list[str]:
        self._checked.wait()
        return sorted(self._ready)[:MAX_LISTED]

    def overdue(self) -> list[str]:
        """Bundles that the plane may not know of, such as those of a node that it had given up as lost."""
        now = time.monotonic()
        due = [session_id for session_id, at in list(self._remind_at.items()) if at <= now][:_MAX_REMINDERS]
        return due if self._checked.is_set() else []

    def reminded(self, session_ids: list[str]) -> None:
        for session_id in session_ids:
            if session_id in self._remind_at:
                self._remind_at[session_id] = time.monotonic() + _REMIND_S

    def check(self, session_id: str) -> None:
        """Quarantines a bundle if it no longer matches its sidecar."""
        if self.get(session_id) != self._verified(session_id):
            self._forget(session_id)
            for name in _names(session_id):
                self._set_aside(name)

    def acknowledge(self, session_id: str, ack: Ack) -> None:
        """Safe to repeat."""
        self._checked.wait()
        bundle, sidecar = _names(session_id)
        if ready := self._ready.get(session_id):
            if (ready.length, ready.sha256) != (ack.length, ack.sha256):
                raise ACK_MISMATCH("This is not the length and checksum of the bundle.")
            (self.folder / sidecar).unlink(missing_ok=True)
            (self.folder / bundle).unlink(missing_ok=True)
            self._forget(session_id)
        if _matches(self._quarantine / bundle, ack):
            (self._quarantine / sidecar).unlink(missing_ok=True)
            (self._quarantine / bundle).unlink(missing_ok=True)

    def _verified(self, session_id: str) -> Ready | None:
        bundle, sidecar = _names(session_id)
        with suppress(OSError, ValueError):
            if _is_lone_file(found := (self.folder / sidecar).lstat()) and found.st_size <= _MAX_SIDECAR_BYTES:
                ready = Ready.model_validate_json((self.folder / sidecar).read_bytes())
                if (ready.session_id, ready.path) == (session_id, bundle) and _matches(self.folder / bundle, ready):
                    return ready
        return None

    def _set_aside(self, name: str) -> None:
        log.error("quarantining a part of the spool", name=name)
        if (earlier := self._quarantine / name).is_symlink() or earlier.exists():
            earlier.rename(self._quarantine / f"{name}.{time.time_ns()}")
        with suppress(FileNotFoundError):
            (self.folder / name).rename(self._quarantine / name)

    def _forget(self, session_id: str) -> None:
        self._ready.pop(session_id, None)
        self._remind_at.pop(session_id, None)


def _names(session_id: str) -> tuple[str, str]:
    return f"{session_id}.bundle", f"{session_id}.ready"


def _is_lone_file(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and found.st_nlink == 1


def _matches(path: Path, ack: Ack) -> bool:
    with suppress(FileNotFoundError):
        if _is_lone_file(found := path.lstat()) and found.st_size == ack.length:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == ack.sha256
    return False
