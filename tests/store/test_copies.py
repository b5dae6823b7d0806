"""A restored copy, with nothing else running. The whole of it is in tests/operations and tests/drill."""

from datetime import timedelta
from unittest import mock

import pytest
from sqlalchemy import select

from cellwright_core.domains.nodes.repository import known_nodes, record_heartbeat
from cellwright_core.domains.profiles.labels import label_profile
from cellwright_core.domains.profiles.repository import (
    Version,
    commit_version,
    delete_profile,
    ensure_profile,
    get_profile,
    profiles_of,
)
from cellwright_core.domains.profiles.tables import profiles
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.domains.workspaces.repository import create_workspace
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.secrets.tables import data_keys
from cellwright_core.infra.storage.holds import hold_prefixes
from cellwright_core.infra.storage.removal import remove_prefix
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.infra.tasks.tables import tasks
from cellwright_core.workflows.recordings.pull import pull_recording
from cellwright_core.workflows.restores.isolation import isolate
from cellwright_core.workflows.restores.promotion import end_drill, go_live
from cellwright_core.workflows.restores.search import search_storage
from cellwright_core.workflows.sessions.metering import record_session_usage
from cellwright_jobs.duties import Handles, all_duties
from cellwright_jobs.runner import Runner
from cellwright_wire.errors import ConflictError
from cellwright_wire.ids import new_id
from tests.harness.planes import add_session

NODE = Node(id="node", endpoint="unix:///nowhere", mode="self", capacity=1)


async def contents(storage):
    return {found.key: await storage.read(found.key, 0, found.size) for found in await storage.objects("")}


async def save(plane, workspace_id, name):
    profile = await plane.db.write(ensure_profile, workspace_id, name)
    new = Version(version=new_id("ver"), size=5, sites=[name], restrictions=[])
    await plane.storage.put_bytes(profile.key(new.version), b"state")
    await plane.db.write(commit_version, profile, new, now())
    await label_profile(plane.db, plane.storage, plane.signer, f"{workspace_id}/{profile.id}")
    return await plane.db.read(get_profile, workspace_id, name)


def test_only_duties_that_stay_inside_a_copy_run_on_it():
    running = [duty for duty in all_duties() if duty.on_copy]
    assert {getattr(duty, "name", None) or duty.kind.name for duty in running} == {
        *("stop_session", "finish_session", "enforce_plans", "follow_approval", "follow_handoff", "run_routine"),
        *("pull_recording", "render_video", "reconcile_spools", "reconcile_objects", "label_profile"),
        *("follow_profiles", "follow_recordings", "follow_revocations", "publish_key", "forget_old_replies"),
        *("vacate_placement", "end_long_sleeps"),
    }


@pytest.mark.parametrize("ending", [go_live, end_drill])
async def test_a_copy_changes_no_object_of_the_original_until_it_is_live(open_bare, ending):
    original = {"w/a/video": b"theirs", "w/b/state": b"theirs"}
    async with open_bare() as live:
        for key, data in original.items():
            await live.storage.put_bytes(key, data)
        await live.db.write(isolate)
        async with open_bare() as copy:
            await copy.storage.put_bytes("w/a/video", b"ours")
            await copy.storage.put_bytes("w/c/new", b"new")
            await copy.storage.delete("w/b/state")
            await copy.storage.delete_all("w/b/")
            seen = original | {"w/a/video": b"ours", "w/c/new": b"new"}
            assert await contents(copy.storage) == seen
            assert (await contents(live.storage)).items() >= original.items()
            await ending(copy)
            assert await contents(live.storage) == (seen if ending is go_live else original)
            await copy.storage.delete_all("w/")
            assert await contents(live.storage) == ({} if ending is go_live else original)


async def test_a_task_waits_until_the_copy_is_live(open_bare):
    kind, handler = TaskKind("outward"), mock.AsyncMock(return_value=None)
    async with open_bare() as plane:
        await plane.db.write(isolate)
    async with open_bare() as copy:
        await copy.db.write(add_task, kind, "subject")
        task_id = await copy.db.read(lambda conn: conn.scalar(select(tasks.c.id)))
        runner = Runner(copy, [Handles(kind, handler)])
        with mock.patch.object(runner, "_is_steady", return_value=True):
            await runner.run(task_id)
            assert not handler.called
            with pytest.raises(ConflictError, match="restored_copy"):
                await copy.require_live()
            assert (await go_live(copy)).tasks_released == 1
            await runner.run(task_id)
        assert handler.called
        await copy.require_live()
        with pytest.raises(ConflictError, match="not a restored copy"):
            await end_drill(copy)


async def test_a_copy_refuses_the_live_systems_redis(open_bare):
    async with open_bare() as live:
        await live.directory.cache_key("key", "record")
        await live.db.write(isolate)
        with pytest.raises(ConflictError, match="a Redis of its own"):
            async with open_bare():
                pass
        assert await live.directory.keys(["key"]) == [b"record"]
        await live.redis.flushdb()
        async with open_bare() as copy:
            await copy.directory.cache_key("key", "ours")
            async with open_bare() as second_part:
                assert await second_part.directory.keys(["key"]) == [b"ours"]


async def test_nothing_is_billed_twice_and_no_node_of_the_original_is_called(open_bare):
    def fill(conn):
        workspace_id = create_workspace(conn, "Test", operator_made=True).id
        record_heartbeat(conn, NODE)
        rows = [add_session(conn, workspace_id, timedelta(hours=hours)) for hours in (30, 1)]
        for row in rows:
            record_session_usage(conn, row)
        conn.execute(session_usage.update().values(unreported_overage_s=60))
        return [row.id for row in (*rows, add_session(conn, workspace_id, status="running", ended_at=None))]

    async with open_bare() as plane:
        old, recent, running = await plane.db.write(fill)
        assert (await plane.db.write(isolate)).sessions_ended == 1
        assert await plane.db.read(known_nodes) == []
    async with open_bare() as copy:
        await go_live(copy)
        owed = select(session_usage.c.session_id, session_usage.c.unreported_overage_s)
        assert dict(await copy.db.read(lambda conn: conn.execute(owed).all())) == {old: None, recent: 60, running: None}


async def test_a_bundle_of_a_session_that_the_backup_missed_stays_on_its_node(open_bare):
    async with open_bare() as plane:
        await plane.db.write(record_heartbeat, NODE)
        missed = new_id("ses")
        await plane.db.write(isolate)
    async with open_bare() as copy:
        await copy.db.write(record_heartbeat, NODE)
        await go_live(copy)
        with mock.patch.object(copy.nodes, "call", side_effect=AssertionError("the node was asked to discard it")):
            await pull_recording(copy, f"node/{missed}")
            with pytest.raises(AssertionError):
                await pull_recording(copy, f"node/{new_id('ses')}")


async def test_a_version_outlasts_its_successor_only_while_a_backup_names_it(open_bare):
    async with open_bare() as plane:
        workspace_id = (await plane.db.write(create_workspace, "Test", operator_made=True)).id
        named, between, last = [await save(plane, workspace_id, "shop") for _ in range(3)]
        await plane.db.write(hold_prefixes, [f"{named.prefix}/{named.version}"])
        again = [
            await remove_prefix(plane.db, plane.storage, f"{row.prefix}/{row.version}") for row in (named, between)
        ]
        assert ((again[0] - now()).days, again[1]) == (29, None)
        assert [await plane.storage.size(row.key(row.version)) for row in (named, between, last)] == [5, None, 5]
        await remove_prefix(plane.db, plane.storage, last.prefix)
        assert await contents(plane.storage) == {}


async def test_profiles_are_found_under_their_names_and_a_deleted_one_stays_deleted(open_bare):
    async with open_bare() as plane:
        db = plane.db
        workspace_id = (await db.write(create_workspace, "Test", operator_made=True)).id
        key = {"workspace_id": workspace_id, "root_version": 1, "wrapped": "made after the backup"}
        await db.write(lambda conn: conn.execute(data_keys.insert(), key))
        before = [await save(plane, workspace_id, name) for name in ("remade", "gone")]
        backed_up = await db.read(lambda conn: [dict(row) for row in conn.execute(select(profiles)).mappings()])
        for row in before:
            await db.write(delete_profile, workspace_id, row.name)
            await remove_prefix(plane.db, plane.storage, row.prefix)
        newer = [await save(plane, workspace_id, name) for name in ("remade", "Zoë's")]

        def go_back(conn):
            for table in (profiles, data_keys, tasks):
                conn.execute(table.delete())
            conn.execute(profiles.insert(), backed_up)

        await db.write(go_back)
        assert await search_storage(db, plane.storage, plane.signer) == {"newer profile": 2, "missing profile": 1}
        found = {row.name: (row.id, row.version, row.sites) for row in await db.read(profiles_of)}
        assert found == {row.name: (row.id, row.version, row.sites) for row in (before[1], *newer)}
        assert await db.read(lambda conn: conn.scalar(select(data_keys.c.wrapped))) == key["wrapped"]
        await db.write(delete_profile, workspace_id, "Zoë's")
        assert await search_storage(db, plane.storage, plane.signer) == {"missing profile": 1}
