"""Backups and restores of installations that keep their objects in a folder. The drill has a bucket."""

import io
import json
import shutil
import tarfile
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import MetaData, select

from cellwright_cli.embedded.home import sqlite_url
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import alembic_config
from cellwright_core.infra.database.restores import pending_restore
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

FIRST_REVISION = "0d0b97a2237b"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Its objects are outside its data folder, and its operator's shell does not say so."""
    folder = tmp_path_factory.mktemp("original")
    with closing(Stack(folder, env={"CELLWRIGHT_STORAGE_DIR": str(folder / "objects")})) as stack:
        del stack.env["CELLWRIGHT_STORAGE_DIR"]
        stack.recorded = stack.sdk().sessions.create().close().id
        eventually(lambda: stack.sdk().recordings.status(stack.recorded).status == "stored")
        stack.said = succeed(stack, "backup", folder / "backup.tar", "--data-dir", stack.data)
        yield stack


def succeed(stack, *arguments):
    result = stack.cli(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def as_format_1(archive, folder):
    """With the tables, the manifest and the order of the first release."""
    with tarfile.open(archive) as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar if not member.name.endswith("/label")}
    (folder / "new.db").write_bytes(files["cellwright.db"])
    with (
        closing(Database(sqlite_url(folder / "new.db"))) as new,
        closing(Database(sqlite_url(folder / "old.db"))) as old,
        new.engine.connect() as reading,
        old.engine.begin() as writing,
    ):
        command.upgrade(alembic_config(writing), FIRST_REVISION)
        (tables := MetaData()).reflect(writing)
        for table in tables.sorted_tables:
            if table.name != "alembic_version" and (rows := reading.execute(select(table)).mappings().all()):
                writing.execute(table.insert(), list(map(dict, rows)))
    del files["manifest.json"]
    files = {"manifest.json": b'{"format": 1}'} | files | {"cellwright.db": (folder / "old.db").read_bytes()}
    with tarfile.open(folder / "old.tar", "w") as tar:
        for name, data in files.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return folder / "old.tar"


def test_a_backup_holds_a_storage_folder_that_lies_elsewhere_and_says_so(original):
    assert "3 objects" in original.said
    assert str(original.folder / "objects") in original.said
    with tarfile.open(original.folder / "backup.tar") as tar:
        assert sum(original.recorded in name for name in tar.getnames()) == 3
        assert json.load(tar.extractfile("secrets.json"))["storage_dir"] is None


def test_a_backup_that_lacks_objects_fails(original, tmp_path, monkeypatch):
    monkeypatch.setitem(original.env, "CELLWRIGHT_STORAGE_DIR", str(tmp_path / "typo"))
    result = original.cli("backup", tmp_path / "backup.tar", "--data-dir", original.data)
    assert (result.returncode, "lacks 2 objects" in result.stderr) == (1, True)


def test_a_backup_that_was_cut_between_two_files_is_refused(original, tmp_path):
    shutil.copy(original.folder / "backup.tar", cut := tmp_path / "cut.tar")
    with tarfile.open(cut) as tar:
        end = tar.getmembers()[-2].offset
    cut.write_bytes(cut.read_bytes()[:end])
    assert "not a whole" in original.cli("restore", cut, "--data-dir", tmp_path / "data").stderr


@pytest.mark.slow
def test_a_backup_of_the_first_format_restores_as_a_copy_and_then_goes_live(original, tmp_path):
    old = as_format_1(original.folder / "backup.tar", tmp_path)
    assert "cellwright go-live" in succeed(original, "restore", old, "--data-dir", tmp_path / "data")
    with closing(Stack(tmp_path, warm=0)) as copy:
        assert "This is a copy" in copy.log.read_text()
        path = f"/v1/sessions/{original.recorded}/recording"
        assert copy.http().get(path).status_code == 200
        copy.http(copy.admin_key).delete(path).raise_for_status()
        eventually(lambda: "task waits until this copy goes live" in copy.log.read_text())
        assert list(copy.data.glob("storage/*/recordings/*"))

        assert "now the live system" in succeed(copy, "go-live", "--data-dir", copy.data)
        eventually(lambda: not list(copy.data.glob("storage/*/recordings/*")))
        audited = copy.sql("SELECT action FROM audit_entries WHERE action LIKE 'installation.%' ORDER BY id")
        assert audited == [("installation.restored",), ("installation.went_live",)]


def test_a_restore_into_a_database_fills_its_storage_folder(original, postgres, tmp_path, monkeypatch):
    url = postgres.new_database()
    stores = {"CELLWRIGHT_DATABASE_URL": url, "CELLWRIGHT_STORAGE_DIR": str(tmp_path / "objects")}
    monkeypatch.setattr(original, "env", original.plane_environment | stores)
    restore = ["restore", original.folder / "backup.tar", "--keyring"]
    assert "lacks" not in succeed(original, *restore, tmp_path / "keyring.json")
    assert "already has" in original.cli(*restore, tmp_path / "again.json").stderr
    assert "a Redis of its own" in original.cli("go-live").stderr

    original.env["CELLWRIGHT_REDIS_URL"] = f"unix://{tmp_path}/not-started.sock"
    succeed(original, "go-live")
    stored = sorted(path.name for path in tmp_path.glob(f"objects/*/recordings/{original.recorded}/*"))
    assert stored == ["label", "private", "recording.tar.gz"]


async def test_a_database_that_another_tool_restored_is_marked_but_not_a_running_one(original, tmp_path):
    assert "running system's" in original.cli("mark-restored", "--data-dir", original.data).stderr
    with tarfile.open(original.folder / "backup.tar") as tar:
        for name in ("cellwright.db", "secrets.json"):
            (tmp_path / name).write_bytes(tar.extractfile(name).read())
    with closing(Database(sqlite_url(tmp_path / "cellwright.db"))) as db:
        await db.write(lambda conn: conn.exec_driver_sql("UPDATE nodes SET heard_at = '2001-01-01 00:00:00'").rowcount)
        assert "This is a copy" in succeed(original, "mark-restored", "--data-dir", tmp_path)
        assert await db.read(pending_restore)
    assert await original.db.read(pending_restore) is None
