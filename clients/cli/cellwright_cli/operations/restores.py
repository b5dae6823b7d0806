"""`cellwright restore`, `go-live`, `end-drill` and `mark-restored`."""

import os
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import uvloop
from sqlalchemy import Connection

from cellwright.cli.failure import CommandError
from cellwright_cli.embedded.home import Home, Saved, sqlite_url
from cellwright_cli.embedded.settings import settings_from
from cellwright_cli.operations.archives import Manifest, unpack
from cellwright_cli.operations.backups import database_errors
from cellwright_cli.operator import DataDir, is_embedded, on_plane
from cellwright_core.domains.nodes.repository import alive_seconds, known_nodes
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.copy import copy_database, require_empty
from cellwright_core.infra.database.migrate import migrate
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.infra.storage.backends import open_storage
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.folder import FolderStorage
from cellwright_core.infra.storage.overlay import OverlayStorage
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.workflows.restores import promotion
from cellwright_core.workflows.restores.findings import Finding, Findings
from cellwright_core.workflows.restores.isolation import Isolation, isolate
from cellwright_core.workflows.restores.search import search_storage
from cellwright_plumbing.logs import configure_logs
from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import UnavailableError
from cellwright_wire.private_files import write_private

_RESTORED = (
    "Restored. Members, passwords and keys are as they were at the backup. "
    "Revoke anew any key that was revoked since, unless it is counted below."
)
_WORDING: dict[Finding, str] = {
    "revoked key": "Keys that were revoked after the backup, and are revoked here too",
    "newer profile": "Profiles that were saved after the backup, and were found again",
    "newer recording": "Recordings that were stored after the backup, and were found again",
    "missing profile": "Profiles that storage lacks, since they were deleted or this is not their store",
    "missing recording": "Recordings that storage lacks, since they were deleted or this is not their store",
    "unreadable profile": "Newer profiles that are sealed with a key that the backup lacks, and stay in storage",
    "unknown recording": "Newer recordings that have no readable label, and stay in storage",
}


def restore(archive: Path, *, data_dir: Path | None = None, keyring: Path | None = None) -> None:
    """Restore ARCHIVE into a new --data-dir, or into the empty database that CELLWRIGHT_DATABASE_URL names.

    The result is a copy that is safe to run beside the original. `cellwright go-live` makes it the live system.

    Parameters
    ----------
    data_dir
        A new data folder to restore into.
    keyring
        Without --data-dir: where to write the root keyring, for the key service's host.
    """
    destination = data_dir or keyring
    if destination is None or (data_dir and keyring):
        raise CommandError("Give one of --data-dir and --keyring.")
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise CommandError(f"{destination} exists. A restore overwrites nothing.")
    configure_logs("admin", "warning")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as name, database_errors():
        files = Path(name, "files")
        manifest = unpack(archive, files)
        if data_dir:
            report = _restore_folder(files, manifest)
            files.replace(data_dir)
        else:
            report = _restore_database(files)
            write_private(destination, (files / "keyring.json").read_bytes())
    print(_RESTORED, *report, sep="\n")


def go_live(*, data_dir: DataDir = None) -> None:
    """Make a restored copy the live system. Stop the system that it came from first.

    It then sends webhooks and mail, bills, runs schedules and deletes from storage. It need not be restarted.
    """
    _require_same_stores(data_dir)
    with database_errors():
        done = on_plane(data_dir, promotion.go_live)
    print(*_describe(done.findings), f"This is now the live system. {done.tasks_released} held tasks go on.", sep="\n")


def end_drill(*, data_dir: DataDir = None) -> None:
    """Delete what a restored copy wrote to storage, before you throw the copy away. Stop the copy first."""
    _require_same_stores(data_dir)
    with database_errors():
        deleted = on_plane(data_dir, promotion.end_drill)
    print(f"Deleted the {deleted} objects that this copy wrote. Now delete its database or its data folder.")


def mark_restored(*, data_dir: DataDir = None) -> None:
    """Make a database a restored copy, if another tool restored or cloned it. Run this before any part uses it."""
    settings = settings_from(
        PlaneSettings, Home.existing(data_dir).plane_environment() if is_embedded(data_dir) else {}
    )
    configure_logs("admin", "warning")

    def mark(conn: Connection) -> Isolation:
        if any(alive_seconds(settings, heard_at) > 0 for _, heard_at in known_nodes(conn)):
            raise CommandError(
                "Nodes are reporting to this database, so it is a running system's. Nothing was changed."
            )
        return isolate(conn)

    async def run(db: Database) -> list[str]:
        isolation = await db.write(mark)
        storage = OverlayStorage(open_storage(StorageSettings()), db, isolation.restore.id)
        return await _catch_up(db, storage, settings.secret.get_secret_value(), isolation)

    with database_errors(), closing(Database(settings.database_url.get_secret_value())) as db:
        migrate(db.engine)
        print(*uvloop.run(run(db)), sep="\n")


def _require_same_stores(data_dir: Path | None) -> None:
    if is_embedded(data_dir):
        Home.existing(data_dir).require_variables(bucket=True)


def _restore_folder(files: Path, manifest: Manifest) -> list[str]:
    if not (files / "secrets.json").exists():
        raise CommandError("This backup was not made from a data folder. Restore it with --keyring.")
    saved, settings = Saved.model_validate_json((files / "secrets.json").read_bytes()), StorageSettings()
    outside = settings.r2_bucket is not None or "storage_dir" in settings.model_fields_set
    store = open_storage(settings) if outside else None
    report = uvloop.run(_make_copy(files, store, os.environ.get("CELLWRIGHT_SECRET") or saved.secret))
    if manifest.bucket and not settings.r2_bucket:
        report.insert(0, f"Recordings and profiles are in the bucket {manifest.bucket}: set CELLWRIGHT_R2_* for `up`.")
    if outside and (files / "storage").exists():
        report.insert(0, "The new folder also has the backup's objects, in `storage`, for an `up` with no other store.")
    if os.environ.get("CELLWRIGHT_DATABASE_URL"):
        report.insert(0, "Unset CELLWRIGHT_DATABASE_URL, or `up` will use that database and not the restored one.")
    return report


def _restore_database(files: Path) -> list[str]:
    settings = PlaneSettings()
    with closing(Database(settings.database_url.get_secret_value())) as target:
        require_empty(target.engine)
        report = uvloop.run(_make_copy(files, open_storage(StorageSettings()), settings.secret.get_secret_value()))
        # Last, so that the target is never seen to be anything but a copy.
        with closing(Database(sqlite_url(files / "cellwright.db"))) as source:
            copy_database(source.engine, target.engine)
    return report


async def _make_copy(files: Path, store: Storage | None, secret: str) -> list[str]:
    """With no `store`, the copy is to use the unpacked objects where they are."""
    with closing(Database(sqlite_url(files / "cellwright.db"))) as db:
        migrate(db.engine)
        isolation = await db.write(isolate)
        storage = unpacked = OverlayStorage(FolderStorage(files / "storage"), db, isolation.restore.id)
        if store:
            storage = OverlayStorage(store, db, isolation.restore.id)
            await _add_absent(unpacked, storage)
        return await _catch_up(db, storage, secret, isolation)


async def _add_absent(source: Storage, target: Storage) -> None:
    added = []
    try:
        for found in await source.objects(""):
            if await target.size(found.key) is None:
                await target.put(found.key, source.stream(found.key, 0, found.size))
                added.append(found.key)
    except UnavailableError:
        with suppress(UnavailableError):
            for key in added:
                await target.delete(key)
        raise CommandError("Storage did not take the backup's objects, so nothing was restored.") from None


async def _catch_up(db: Database, storage: Storage, secret: str, isolation: Isolation) -> list[str]:
    try:
        report = _describe(await search_storage(db, storage, Signer(secret)))
    except UnavailableError:
        report = ["Storage did not answer. The copy will look for newer recordings and profiles once it runs."]
    if isolation.sessions_ended or isolation.runs_ended:
        report.append(
            f"Under way at the backup, and ended in this copy: {isolation.sessions_ended} sessions and "
            f"{isolation.runs_ended} runs."
        )
    return [*report, isolation.restore.notice]


def _describe(findings: Findings) -> list[str]:
    return [f"{words}: {findings[finding]}" for finding, words in _WORDING.items() if findings[finding]]
