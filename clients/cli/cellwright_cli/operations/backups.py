"""`cellwright backup`, `restore` and `move-to-postgres`.

A backup is a tar file: `manifest.json` with its format, `cellwright.db` (SQLite, whatever the source was) and the
sealed `keyring.json`. That of a `cellwright up` installation also has `secrets.json` and the `storage` folder.
"""

import io
import json
import os
import tarfile
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy.exc import OperationalError

from cellwright_cli.embedded.home import Home, sqlite_url
from cellwright_cli.failure import CommandError
from cellwright_cli.operator import is_embedded, on_plane
from cellwright_core.plane import Plane
from cellwright_core.settings import PlaneSettings
from cellwright_core.store.copying import copy_database
from cellwright_core.store.database import Database
from cellwright_wire.disk import paths_below, write_private

FORMAT = 1


def backup(archive: Path, *, data_dir: Path | None = None) -> None:
    """Write the database and the root keyring to ARCHIVE, while everything runs. Guard the file like a password."""
    home = Home.existing(data_dir) if is_embedded(data_dir) else None

    async def write(plane: Plane) -> int:
        with tempfile.TemporaryDirectory(dir=archive.parent) as name:
            work = Path(name)
            rows = _copy(plane.settings.database_url.get_secret_value(), sqlite_url(work / "cellwright.db"))
            # After the database, so that it has every root key that the rows name.
            keyring = (home.folder / "keyring.json").read_bytes() if home else await plane.secrets.sealed_keyring()
            (draft := work / "draft").touch(mode=0o600)
            with tarfile.open(draft, "w") as tar:
                _add_bytes(tar, "manifest.json", json.dumps({"format": FORMAT}).encode())
                _add_bytes(tar, "keyring.json", keyring)
                tar.add(work / "cellwright.db", "cellwright.db")
                if home:
                    _add_home(tar, home)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(archive)
            return rows

    print(f"{archive} holds {on_plane(data_dir, write)} rows and the root keyring.")


def restore(archive: Path, *, data_dir: Path | None = None, keyring: Path | None = None) -> None:
    """Restore ARCHIVE into a new --data-dir, or into the empty database that CELLWRIGHT_DATABASE_URL names.

    Parameters
    ----------
    keyring
        Without --data-dir: where to write the root keyring, for the key service's host.
    """
    destination = data_dir or keyring
    if destination is None or (data_dir and keyring):
        raise CommandError("Give one of --data-dir and --keyring.")
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise CommandError(f"{destination} exists. A restore overwrites nothing.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as name:
        files = Path(name, "files")
        _unpack(archive, files)
        if data_dir:
            if not (files / "secrets.json").exists():
                raise CommandError("This backup was not made from a data folder. Restore it with --keyring.")
            (files / "manifest.json").unlink()
            files.replace(data_dir)
        else:
            _copy(sqlite_url(files / "cellwright.db"), PlaneSettings().database_url.get_secret_value())
            write_private(destination, (files / "keyring.json").read_bytes())
    print("Restored. Keys that were revoked after this backup work again: revoke them anew.")


def move_to_postgres(url: str, *, data_dir: Path | None = None) -> None:
    """Copy a stopped `cellwright up` installation into the empty Postgres database at URL, and use that from now on."""
    home = Home.existing(data_dir)
    if not url.startswith(("postgres://", "postgresql://")):
        raise CommandError("The URL must look like postgresql://user:password@host/database.")
    with home.locked():
        rows = _copy(home.database_url, url)
        home.saved.database_url = url
        home.save()
    print(f"Moved {rows} rows. `cellwright up` now uses Postgres, and no longer reads {home.folder / 'cellwright.db'}.")


def _copy(source_url: str, target_url: str) -> int:
    with closing(Database(source_url)) as source, closing(Database(target_url)) as target:
        try:
            return copy_database(source.engine, target.engine)
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error.orig}") from None


def _add_home(tar: tarfile.TarFile, home: Home) -> None:
    # The restored folder uses the database in the backup, and never the original's Postgres.
    _add_bytes(tar, "secrets.json", home.saved.model_dump_json(exclude={"database_url"}).encode())
    for file in paths_below(home.folder / "storage"):
        with suppress(FileNotFoundError):  # Retention may remove an object meanwhile.
            tar.add(file, str(file.relative_to(home.folder)), recursive=False)


def _add_bytes(tar: tarfile.TarFile, name: str, data: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(data), 0o600
    tar.addfile(member, io.BytesIO(data))


def _unpack(archive: Path, folder: Path) -> None:
    folder.mkdir(mode=0o700)
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                target = (folder / member.name).resolve()
                if member.isfile() and target.is_relative_to(folder.resolve()):
                    tar.extract(member, folder, set_attrs=False)
                    target.chmod(0o600)
        found = json.loads((folder / "manifest.json").read_bytes())["format"]
        (folder / "cellwright.db").stat()
    except (tarfile.TarError, FileNotFoundError) as error:
        raise CommandError(f"{archive} is not a whole Cellwright backup: {error}") from None
    if found > FORMAT:
        raise CommandError(f"{archive} has format {found}, which needs a later release.")
