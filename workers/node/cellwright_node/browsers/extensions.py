"""The extensions that the plane has sent to this node, unpacked, and how a browser is given them."""

import asyncio
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.browsers.runtimes.contract import EXTENSIONS_INSIDE, copy_extensions
from cellwright_node.cdp.connection import CdpError, TargetGoneError
from cellwright_plumbing.disk import needing_room
from cellwright_wire.errors import TOO_LARGE, UNAVAILABLE
from cellwright_wire.extensions import EXTENSIONS_NOT_ALLOWED, INVALID_EXTENSION

_KEEP_S = 600


class ExtensionStore:
    """Each upload is a folder `EXTENSION.UPLOAD`, which is kept for a while after its last use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, extension_id: str, upload_id: str) -> bool:
        """Whether it is here. If so, it stays for long enough to start a session."""
        with suppress(FileNotFoundError):
            os.utime(self._folder / f"{extension_id}.{upload_id}")
            return True
        return False

    async def receive(self, extension_id: str, upload_id: str, chunks: AsyncIterator[bytes]) -> None:
        draft = self._folder / f"draft-{secrets.token_hex(6)}"
        try:
            with needing_room("the extension was not stored"):
                draft.mkdir(parents=True, mode=0o700)
                with (draft / "zip").open("wb") as file:
                    async for chunk in chunks:
                        file.write(chunk)
                await asyncio.to_thread(_unpack, draft / "zip", draft / "files")
                if not self.keep(extension_id, upload_id):  # Another session's start may have sent it meanwhile.
                    (draft / "files").rename(self._folder / f"{extension_id}.{upload_id}")
        finally:
            await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)

    def require(self, ids: Sequence[str], *, contained: bool) -> None:
        """Raises unless a session can have these. `contained` is whether browsers are sealed, or trusted."""
        if not contained:
            raise EXTENSIONS_NOT_ALLOWED(
                "An extension could read the files of this session's host, because its browser is not sealed. "
                "The operator can allow that with --trust-cdp."
            )
        for extension_id in ids:
            self._newest(extension_id)

    async def install(self, ids: Sequence[str], context: BrowserContext[Any]) -> None:
        browser, folder = context.browser, context.exchange.uploads / "extensions"
        # An unsealed browser writes into the folder that it is given, so it must not share files with other sessions.
        copy = os.link if browser.sealed else shutil.copyfile
        with needing_room("the extensions were not given to the browser"):
            folder.mkdir()
            folder.chmod(0o755)
            for extension_id in ids:
                source = self._newest(extension_id)
                await asyncio.to_thread(shutil.copytree, source, folder / extension_id, copy_function=copy)
        if browser.sockets and not await copy_extensions(browser.sockets):
            raise TOO_LARGE("These extensions do not fit in the browser's memory together. Give the session fewer.")
        for extension_id in ids:
            path = (EXTENSIONS_INSIDE if browser.sealed else folder) / extension_id
            try:
                await browser.connection.browser.send("Extensions.loadUnpacked", {"path": str(path)})
            except TargetGoneError:
                raise
            except CdpError as error:
                raise INVALID_EXTENSION(f"Chromium did not load {extension_id}: {error.message[:500]}") from None

    async def sweep(self) -> None:
        for folder in list(self._folder.glob("*")):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _KEEP_S:
                    # Renamed first, so that `keep` never finds one that is partly removed.
                    doomed = folder.rename(self._folder / f"old-{secrets.token_hex(6)}")
                    await asyncio.to_thread(shutil.rmtree, doomed, ignore_errors=True)

    def _newest(self, extension_id: str) -> Path:
        """Ids sort by age."""
        if folder := max(self._folder.glob(f"{extension_id}.*"), default=None):
            return folder
        raise UNAVAILABLE(f"The node has not been sent the extension {extension_id}. Try again.")


def _unpack(archive: Path, folder: Path) -> None:
    """The plane has checked the archive. A cell's user is not ours, so all of it is made readable."""
    with ZipFile(archive) as source:
        source.extractall(folder)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
