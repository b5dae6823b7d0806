"""Writes an ended session's bundle. The same folder always gives the same bytes."""

import hashlib
import os
import re
import struct
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import orjson

from cellwright_protocol.bundles import BundleIndex, Ready, Span
from cellwright_protocol.nodes import Outcome, SessionSpec
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_wire.results import File

_CHUNK_BYTES = 2**20
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x03\x00"
_STORED, _COMPRESSED = 0, 6


@dataclass(frozen=True)
class Contents:
    spec: SessionSpec
    outcome: Outcome
    recording: RecordingFiles
    downloads: list[tuple[File, Path]]

    def end_events(self) -> None:
        """For a session that was closed as it slept, when no recorder was there to say so."""
        if self.spec.options.record and not self.recording.events.closed:
            self.recording.events.add("closed", {"reason": self.outcome.reason, "dropped": {}}, self.outcome.ended_at)


def write_bundle(contents: Contents, draft: Path, name: str) -> Ready:
    """On disk when this returns. `name` is the one that it will have in the spool."""
    recording, index = contents.recording, BundleIndex()
    with open(draft, "wb", opener=partial(os.open, mode=0o600)) as file:
        out = _Writer(file, int(contents.outcome.ended_at.timestamp()))
        out.raw(_GZIP_HEADER)
        manifest = _manifest(contents)
        out.member("manifest.json", len(manifest), [manifest], _COMPRESSED)
        if contents.spec.options.record:
            _add_events(out, recording, index)
            _add_pictures(out, recording, index)
        for record, path in contents.downloads:
            if not path.is_file():  # A power cut can take it, and must not take the rest along.
                continue
            size = path.stat().st_size
            span = out.member(f"files/{record.id}/{_plain_name(record.name)}", size, file_chunks(path, size), _STORED)
            index.files.append((record.model_copy(update={"size": size}), span))
        out.end_archive()
        archive_length = out.length
        if contents.spec.options.record and recording.states.size:
            index.states = {name: Span(offset, size, size) for name, (offset, size) in recording.states.spans.items()}
            for chunk in file_chunks(recording.states.path, recording.states.size):
                out.raw(chunk)
        out.raw(index_text := index.model_dump_json().encode())
        file.flush()
        os.fsync(file.fileno())
    parts = {"archive_length": archive_length, "index_length": len(index_text)}
    return Ready(session_id=contents.spec.id, path=name, length=out.length, sha256=out.digest.hexdigest(), **parts)


class _Writer:
    """A tar in a gzip stream, written by hand because neither library can start afresh where it is told to."""

    def __init__(self, file: BinaryIO, mtime: int) -> None:
        self.length = 0
        self.digest = hashlib.sha256()
        self._file = file
        self._mtime = mtime
        self._crc = self._inflated = 0

    def raw(self, data: bytes) -> None:
        self._file.write(data)
        self.digest.update(data)
        self.length += len(data)

    def span(self, chunks: Iterable[bytes], level: int) -> Span:
        offset, before = self.length, self._inflated
        compressor = zlib.compressobj(level, wbits=-zlib.MAX_WBITS)
        for chunk in chunks:
            self._crc, self._inflated = zlib.crc32(chunk, self._crc), self._inflated + len(chunk)
            self.raw(compressor.compress(chunk))
        self.raw(compressor.flush(zlib.Z_FULL_FLUSH))
        return Span(offset, self.length - offset, self._inflated - before)

    def header(self, name: str, size: int = 0, link_to: str | None = None) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mtime = size, self._mtime
        if link_to:
            entry.type, entry.linkname = tarfile.LNKTYPE, link_to
        self.span([self._padding(), entry.tobuf(tarfile.PAX_FORMAT, "utf-8")], _COMPRESSED)

    def member(self, name: str, size: int, chunks: Iterable[bytes], level: int) -> Span:
        self.header(name, size)
        return self.span(chunks, level)

    def end_archive(self) -> None:
        self.span([self._padding(), bytes(2 * tarfile.BLOCKSIZE)], _COMPRESSED)
        self.raw(_LAST_BLOCK + struct.pack("<II", self._crc, self._inflated % 2**32))

    def _padding(self) -> bytes:
        return bytes(-self._inflated % tarfile.BLOCKSIZE)


def _add_events(out: _Writer, recording: RecordingFiles, index: BundleIndex) -> None:
    out.header("events.jsonl", recording.events.size)
    for run in recording.events.runs():
        run.span = out.span([recording.events.read_at(run.span.offset, run.span.length)], _COMPRESSED)
        index.events.append(run)


def _add_pictures(out: _Writer, recording: RecordingFiles, index: BundleIndex) -> None:
    first_names: dict[tuple[int, int], str] = {}
    for name, place in recording.pictures.spans.items():
        if (first := first_names.setdefault(place, name)) == name:
            index.pictures[name] = out.member(f"{name}.jpg", place[1], [recording.pictures.read(name) or b""], _STORED)
        else:
            out.header(f"{name}.jpg", link_to=f"{first}.jpg")
            index.pictures[name] = index.pictures[first]


def _manifest(contents: Contents) -> bytes:
    options = contents.spec.options.model_dump(mode="json", include={"tier", "viewport", "metadata"})
    outcome = contents.outcome.model_dump(mode="json", include={"reason", "ended_at", "actions"})
    return orjson.dumps({"format": 1, "session_id": contents.spec.id, **options, **outcome}, option=orjson.OPT_INDENT_2)


def file_chunks(path: Path, size: int, offset: int = 0) -> Iterator[bytes]:
    if not size:
        return
    with path.open("rb") as file:
        file.seek(offset)
        while size and (chunk := file.read(min(size, _CHUNK_BYTES))):
            size -= len(chunk)
            yield chunk
    if size:
        raise OSError(f"{path.name} shrank while it was being packed.")


def _plain_name(name: str) -> str:
    """A page chose it, and it must not lead out of its folder when the archive is unpacked."""
    plain = re.sub(r"[\x00-\x1f\x7f/\\:]", "_", name).strip(". ")
    return plain.encode()[-200:].decode(errors="ignore") or "download"
