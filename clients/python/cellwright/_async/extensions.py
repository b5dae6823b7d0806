"""Browser extensions. A session has them by `extensions=[id]`."""

from collections.abc import AsyncIterator
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from cellwright._async.transport import AsyncTransport
from cellwright.paths import api_path
from cellwright_wire.extensions import INVALID_EXTENSION, Extension


class AsyncExtensions:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def upload(self, extension: str | Path | bytes) -> Extension:
        """A zip or a .crx, as bytes or by its path, or an unpacked folder. It needs the extensions:manage scope."""
        if not isinstance(extension, bytes):
            path = Path(extension).expanduser()
            extension = _zip_of(path) if path.is_dir() else path.read_bytes()
        headers = {"Content-Type": "application/octet-stream"}
        return await self._transport.call(Extension, "POST", "/v1/extensions", content=extension, headers=headers)

    def list(self) -> AsyncIterator[Extension]:
        return self._transport.pages(Extension, "/v1/extensions")

    async def get(self, extension_id: str) -> Extension:
        return await self._transport.call(Extension, "GET", api_path("extensions", extension_id))

    async def delete(self, extension_id: str) -> None:
        """Sessions that have it keep it until they end."""
        await self._transport.send("DELETE", api_path("extensions", extension_id))


def _zip_of(folder: Path) -> bytes:
    """Without hidden files, such as .git and .env."""
    if not (folder / "manifest.json").is_file():
        raise INVALID_EXTENSION(f"{folder} has no manifest.json. Give the folder that you would load as unpacked.")
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if any(part.startswith(".") for part in name.parts):
                continue
            if path.is_symlink():
                raise INVALID_EXTENSION(f"{path} is a link. Put the file itself in the folder.")
            if path.is_file():
                archive.write(path, name)
    return packed.getvalue()
