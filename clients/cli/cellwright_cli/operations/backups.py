"""`cellwright backup` and `move-to-postgres`."""

import os
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import DatabaseError

from cellwright.cli.failure import CommandError
from cellwright_cli.embedded.home import Home, sqlite_url
from cellwright_cli.operations.archives import FORMAT, Manifest, add_bytes, add_objects
from cellwright_cli.operator import DataDir, is_embedded, on_plane
from cellwright_core.domains.extensions.repository import every_extension
from cellwright_core.domains.profiles.repository import profiles_of
from cellwright_core.domains.recordings.repository import RecordingRow
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.copy import copy_database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.holds import hold_prefixes
from cellwright_core.infra.storage.overlay import split_key
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.plane import Plane
from cellwright_wire.private_files import sync_folder


def backup(archive: Path, *, data_dir: DataDir = None) -> None:
    """Write the database, the root keyring and a storage folder to ARCHIVE, while everything runs.

    Guard the file like a password.
    """
    home = Home.existing(data_dir) if is_embedded(data_dir) else None
    if home:
        home.require_variables(bucket=False)
    if not archive.parent.is_dir() or archive.is_dir():
        raise CommandError(f"{archive} cannot be written. Give the path of a file, in a folder that exists.")
    with database_errors():
        on_plane(data_dir, lambda plane: _back_up(plane, home, archive))


def move_to_postgres(url: str, *, data_dir: DataDir = None) -> None:
    """Copy a stopped `cellwright up` installation into the empty Postgres database at URL, and use that from now on."""
    home = Home.existing(data_dir)
    if not url.startswith(("postgres://", "postgresql://")):
        raise CommandError("The URL must look like postgresql://user:password@host/database.")
    with home.locked(to_run=False), database_errors():
        with closing(Database(home.database_url)) as source, closing(Database(url)) as target:
            rows = copy_database(source.engine, target.engine)
        home.saved.database_url, home.saved.database_in_environment = url, False
        home.save()
    print(f"Moved {rows} rows. `cellwright up` now uses Postgres, and no longer reads {home.folder / 'cellwright.db'}.")


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise CommandError(f"The database cannot be used: {error.orig}") from None


async def _back_up(plane: Plane, home: Home | None, archive: Path) -> None:
    storage = StorageSettings()
    bucket = storage.r2_bucket or (home.saved.bucket if home else None)
    with tempfile.TemporaryDirectory(dir=archive.parent) as name:
        work, made_at = Path(name), now()
        # Before, as the copy may take longer than a replaced version lasts, and after, for those saved meanwhile.
        await plane.db.write(hold_prefixes, await plane.db.read(_replaceable))
        with closing(Database(sqlite_url(work / "cellwright.db"))) as snapshot:
            rows = copy_database(plane.db.engine, snapshot.engine)
            await plane.db.write(hold_prefixes, await snapshot.read(_replaceable))
            named = await snapshot.read(_named_objects)
        # After the database, so that it has every root key that the rows name.
        keyring = (home.folder / "keyring.json").read_bytes() if home else await plane.secrets.sealed_keyring()
        (draft := work / "draft").touch(mode=0o600)
        with tarfile.open(draft, "w") as tar:
            add_bytes(tar, "keyring.json", keyring)
            tar.add(work / "cellwright.db", "cellwright.db")
            if home:
                add_bytes(tar, "secrets.json", home.saved.portable().model_dump_json().encode())
            objects = {} if bucket else add_objects(tar, storage.storage_dir)
            manifest = Manifest(format=FORMAT, made_at=made_at, objects=len(objects), bucket=bucket)
            add_bytes(tar, "manifest.json", manifest.model_dump_json().encode())
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(archive)
        sync_folder(archive.parent)

    print(f"{archive} holds:\n  the database, with {rows} rows\n  the root keyring")
    if home:
        print("  the data folder's secrets")
    if not bucket:
        megabytes = sum(objects.values()) / 1e6
        print(f"  recordings and profiles: {len(objects)} objects ({megabytes:.1f} MB) from {storage.storage_dir}")
    else:
        print(
            f"It does not hold recordings or profiles, which are in the bucket {bucket}. The profile versions that it "
            f"names stay there for {storage.backup_days} days, unless their profiles are deleted."
        )
    if not home:
        print("It does not hold CELLWRIGHT_SECRET or CELLWRIGHT_KMS_PASSPHRASE, and a restore needs both.")
    absent = set() if bucket else named - {split_key(key)[1] for key in objects}
    if missing := sorted(absent and absent & await plane.db.read(_named_objects)):  # The rest were deleted meanwhile.
        raise CommandError(
            f"The backup lacks {len(missing)} objects that the database names, such as {missing[0]}. They are not in "
            f"{storage.storage_dir}. Run this where the replicas' storage is, with their CELLWRIGHT_STORAGE_DIR."
        )


def _replaceable(conn: Connection) -> list[str]:
    """The prefixes of profiles' versions and of extensions' uploads."""
    versions = [f"{profile.prefix}/{profile.version}" for profile in profiles_of(conn) if profile.version]
    return versions + [extension.prefix for extension in every_extension(conn)]


def _named_objects(conn: Connection) -> set[str]:
    stored = conn.execute(select(recordings).where(recordings.c.status == "stored")).mappings()
    states = {profile.key(profile.version) for profile in profiles_of(conn) if profile.version}
    archives = {extension.key for extension in every_extension(conn)}
    return states | archives | {key for row in stored for key in RecordingRow.model_validate(row).objects}
