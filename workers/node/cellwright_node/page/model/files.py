"""A session's uploads and downloads. Each complete one is a regular file at `files/<id>` in the session's folder."""

import asyncio
import re
import unicodedata
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.page.model.assignment import Assignment
from cellwright_plumbing.disk import NEARLY_FULL_BYTES, free_bytes, needing_room
from cellwright_wire.actions import MAX_FILES, MAX_SESSION_FILE_BYTES, MAX_UPLOAD_BYTES
from cellwright_wire.errors import CONFLICT, NOT_FOUND, TOO_LARGE
from cellwright_wire.ids import new_id
from cellwright_wire.results import File

_MAX_NAME_BYTES = 240
_WRITE_BYTES = 2**20
FULL = f"A session may have {MAX_FILES} files, of {MAX_SESSION_FILE_BYTES // 2**30} GiB in all."


def safe_name(name: str) -> str:
    """The last part of a path, with nothing in it that a file system or a header would trip on."""
    base = re.split(r"[/\\]", name)[-1]
    base = "".join("_" if unicodedata.category(sign) in ("Cc", "Cs") else sign for sign in base).strip()
    if len(base.encode()) > _MAX_NAME_BYTES:
        suffix = Path(base).suffix[:16]
        base = base.encode()[: _MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    return base if base.strip(".") else "file"


class Files:
    def __init__(self, assignment: Assignment, exchange: Exchange) -> None:
        self._journalled = assignment.journal.files
        self._folder = assignment.folder / "files"
        self._exchange = exchange
        self._by_key: dict[str, File] = {}
        self.all = self._journalled.read()
        self._under_way: dict[str, File] = {}
        self._complete_bytes: Counter[str] = Counter()
        """By kind."""
        for file in self.all.values():
            self._count(file)
        self.interrupted = list(self._under_way.values())
        for file in self.interrupted:
            self.end(file, "The node restarted while it was under way.")

    @property
    def room(self) -> int:
        """The bytes that may still be stored. Negative once there are too many."""
        return MAX_SESSION_FILE_BYTES - self._complete_bytes.total() - sum(f.size for f in self._under_way.values())

    @property
    def download_bytes(self) -> int:
        return self._complete_bytes["download"]

    def disk_could_hold(self, size: int) -> bool:
        return free_bytes(self._folder) >= size + NEARLY_FULL_BYTES

    def begin(self, name: str, kind: Literal["upload", "download"]) -> File:
        if len(self.all) >= MAX_FILES:
            raise TOO_LARGE(FULL)
        file = File(id=new_id("file"), name=safe_name(name), size=0, status="in_progress", kind=kind)
        self.all[file.id] = file
        self._count(file)
        if kind == "download":
            self._save(file)
        return file

    def end(self, file: File, error: str | None = None) -> None:
        file.status, file.error = "failed" if error else "complete", error
        self._count(file)
        self._save(file)
        if error:
            self.path(file).unlink(missing_ok=True)

    def path(self, file: File) -> Path:
        return self._folder / file.id

    def new_path(self, file: File) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self.path(file)

    def complete(self, file_id: str) -> File:
        file = self.all.get(file_id)
        if file is None:
            raise NOT_FOUND(f"This session has no file {file_id[:50]!r}. Upload it first, and use the id that you get.")
        if file.status != "complete":
            raise CONFLICT(
                f"{file.name} has failed. {file.error}" if file.error else f"{file.name} is still on its way."
            )
        return file

    async def receive(self, name: str, chunks: AsyncIterator[bytes], key: str | None) -> File:
        """Stores an upload. A repeat of its idempotency key gets the first file."""
        if key in self._by_key:
            return self._by_key[key]
        file = self.begin(name, "upload")
        try:
            with needing_room("the upload was not stored"), self.new_path(file).open("wb") as sink:
                buffer = bytearray()
                async for chunk in chunks:
                    buffer += chunk
                    file.size += len(chunk)
                    if file.size > MAX_UPLOAD_BYTES:
                        raise TOO_LARGE(f"An upload may have {MAX_UPLOAD_BYTES // 2**30} GiB.")
                    if len(buffer) >= _WRITE_BYTES:
                        self._require_room()
                        await asyncio.to_thread(sink.write, buffer)
                        buffer = bytearray()
                self._require_room()
                sink.write(buffer)
        except BaseException:
            del self.all[file.id], self._under_way[file.id]
            self.path(file).unlink(missing_ok=True)
            raise
        self.end(file)
        if key:
            self._by_key[key] = file
        return file

    async def offer(self, file_id: str) -> str:
        """Puts a file where the browser can read it under its own name, and returns that path."""
        file = self.complete(file_id)
        with needing_room("the file was not given to the browser"):
            return await asyncio.to_thread(self._exchange.offer, self.path(file), file.name)

    def offer_by_name(self, file_id: str) -> None:
        """`session/cdp_commands.py` turns `/tmp/.uploads/NAME` into this path. Of two with a name, the later holds."""
        file, folder = self.complete(file_id), self._exchange.uploads / "named"
        with needing_room("the file was not given to the browser"):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
            self.path(file).chmod(0o644)
            (folder / file.name).unlink(missing_ok=True)
            (folder / file.name).hardlink_to(self.path(file))

    @property
    def any_under_way(self) -> bool:
        return bool(self._under_way)

    def _require_room(self) -> None:
        if self.room < 0:
            raise TOO_LARGE(FULL)

    def _count(self, file: File) -> None:
        if file.status == "in_progress":
            self._under_way[file.id] = file
            return
        self._under_way.pop(file.id, None)
        if file.status == "complete":
            self._complete_bytes[file.kind] += file.size

    def _save(self, file: File) -> None:
        self._journalled.put(file.id, file)
