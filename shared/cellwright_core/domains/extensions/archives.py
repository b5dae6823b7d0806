"""Checks an uploaded extension, and packs it anew: plain files alone, with the manifest at the top."""

import base64
import json
import re
import shutil
import stat
import zlib
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from cellwright_core.domains.extensions.crx import chromium_id, split_crx
from cellwright_wire.errors import TOO_LARGE, CellwrightError
from cellwright_wire.extensions import INVALID_EXTENSION, MAX_ARCHIVE_BYTES, MAX_EXTENSION_FILES, MAX_UNPACKED_BYTES

_MANIFEST = PurePosixPath("manifest.json")
_MAX_JSON_BYTES = 4 * 2**20
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ENTRY_SIGNATURE = b"PK\x01\x02"
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)

Files = dict[PurePosixPath, ZipInfo]


@dataclass(frozen=True)
class Archive:
    zip: bytes
    name: str
    version: str
    chromium_id: str


def too_large() -> CellwrightError:
    return TOO_LARGE(
        f"An extension may have {MAX_ARCHIVE_BYTES // 2**20} MiB as it is uploaded, and "
        f"{MAX_UNPACKED_BYTES // 2**20} MiB in {MAX_EXTENSION_FILES:,} files once it is unpacked."
    )


def read_archive(file: bytes, spare_key: bytes) -> Archive:
    """An extension with no key of its own gets `spare_key`, so that it has one id in every browser."""
    packed, crx_key = split_crx(file)
    # Counted first, since the library would make an object of each entry.
    if len(file) > MAX_ARCHIVE_BYTES or packed.count(_ENTRY_SIGNATURE) > 4 * MAX_EXTENSION_FILES:
        raise too_large()
    try:
        with ZipFile(BytesIO(packed)) as source:
            files = _below_manifest(_plain_files(source))
            if len(files) > MAX_EXTENSION_FILES or sum(info.file_size for info in files.values()) > MAX_UNPACKED_BYTES:
                raise too_large()
            manifest = _read_json(source, files.pop(_MANIFEST))
            _check_manifest(manifest)
            key = crx_key or _own_key(manifest) or spare_key
            repacked = _repack(source, files, manifest | {"key": base64.b64encode(key).decode()})
            return Archive(repacked, _name(source, files, manifest), _line(manifest["version"]), chromium_id(key))
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
        raise INVALID_EXTENSION(f"This is not a whole zip or .crx file ({error}). Send the file's bytes.") from None


def _plain_files(source: ZipFile) -> Files:
    files: Files = {}
    for info in source.infolist():
        name = _name_of(info)
        path, shown = PurePosixPath(name), repr(name[:200])
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
            raise INVALID_EXTENSION(f"The path {shown} leads out of the extension's folder.")
        if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise INVALID_EXTENSION(f"{shown} is a link or a device. Put the file itself in the zip.")
        if not path.parts or name.endswith("/") or stat.S_ISDIR(info.external_attr >> 16) or _is_litter(path):
            continue
        if len(name.encode()) > 800 or len(path.parts) > 50 or any(len(part.encode()) > 255 for part in path.parts):
            raise INVALID_EXTENSION(f"The path {shown} is too long.")
        if info.flag_bits & _ENCRYPTED or info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise INVALID_EXTENSION(f"{shown} has a password, or is not compressed by Deflate. Make an ordinary zip.")
        if files.setdefault(path, info) is not info:
            raise INVALID_EXTENSION(f"The zip has {shown} twice.")
        if len(files) > 2 * MAX_EXTENSION_FILES:
            raise too_large()
    if clash := next((folder for path in files for folder in path.parents if folder in files), None):
        raise INVALID_EXTENSION(f"The zip has {str(clash)[:200]!r} both as a file and as a folder.")
    return files


def _name_of(info: ZipInfo) -> str:
    """Many tools write UTF-8 and do not say so, and Windows PowerShell writes backslashes."""
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _is_litter(path: PurePosixPath) -> bool:
    return "__MACOSX" in path.parts or path.name in (".DS_Store", "Thumbs.db") or path.name.startswith("._")


def _below_manifest(files: Files) -> Files:
    """The folder of the topmost manifest, without what a browser made in `_metadata` and will make again."""
    roots = sorted((path.parent for path in files if path.name == _MANIFEST.name), key=lambda root: len(root.parts))
    if not roots:
        raise INVALID_EXTENSION("The zip has no manifest.json. Zip the folder that you would load as unpacked.")
    if len(roots) > 1 and len(roots[0].parts) == len(roots[1].parts):
        raise INVALID_EXTENSION(f"The zip has a manifest.json in both {roots[0]}/ and {roots[1]}/. Zip one of them.")
    inside = {path.relative_to(roots[0]): info for path, info in files.items() if path.is_relative_to(roots[0])}
    return {path: info for path, info in inside.items() if path.parts[0] != "_metadata"}


def _read_json(source: ZipFile, info: ZipInfo) -> dict[str, Any]:
    """As Chromium does, it takes comments and a byte order mark."""
    with source.open(info) as file:
        data = file.read(_MAX_JSON_BYTES + 1)
    try:
        if len(data) > _MAX_JSON_BYTES:
            raise ValueError(f"it has over {_MAX_JSON_BYTES // 2**20} MiB")
        text = _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", data.decode("utf-8-sig"))
        if not isinstance(document := json.loads(text, strict=False), dict):
            raise ValueError("it holds no object")
    except (ValueError, RecursionError) as error:
        raise INVALID_EXTENSION(f"{info.filename[-200:]} is not valid JSON: {error}.") from None
    return document


def _check_manifest(manifest: dict[str, Any]) -> None:
    if manifest.get("manifest_version") != 3:
        raise INVALID_EXTENSION("manifest.json must have a manifest_version of 3, since Chromium loads no older kind.")
    for field in ("name", "version"):
        if not isinstance(manifest.get(field), str) or not manifest[field].strip():
            raise INVALID_EXTENSION(f"manifest.json must have a {field}, as a string.")


def _own_key(manifest: dict[str, Any]) -> bytes | None:
    try:
        return base64.b64decode(re.sub(r"-----[A-Z ]+-----|\s", "", manifest.get("key", "")), validate=True)
    except (ValueError, TypeError):
        raise INVALID_EXTENSION("The key in manifest.json is not base64.") from None


def _name(source: ZipFile, files: Files, manifest: dict[str, Any]) -> str:
    """A translated extension names a message, which its default locale has."""
    reference = re.fullmatch(r"__MSG_(\w+)__", manifest["name"])
    messages = files.get(PurePosixPath("_locales", str(manifest.get("default_locale")), "messages.json"))
    if reference and messages:
        for name, entry in _read_json(source, messages).items():
            if name.lower() == reference[1].lower() and isinstance(entry, dict) and entry.get("message"):
                return _line(str(entry["message"]))
    return _line(manifest["name"])


def _line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text[:200]).strip()


def _repack(source: ZipFile, files: Files, manifest: dict[str, Any]) -> bytes:
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as target:
        target.writestr(str(_MANIFEST), json.dumps(manifest))
        for path, info in files.items():
            # A piece at a time, so that an entry which lies about its size is never inflated whole.
            with source.open(info) as reader, target.open(str(path), "w") as writer:
                shutil.copyfileobj(reader, writer)
    return packed.getvalue()
