import asyncio

from sqlalchemy import select

from cellwright_core.domains.profiles.repository import take_profile
from cellwright_core.domains.recordings.repository import claim_bundles, find_recording, update_recording
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.workspaces.repository import create_workspace
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.tables import tasks
from cellwright_wire.errors import ConflictError
from cellwright_wire.ids import new_id
from cellwright_wire.sessions import ProfileUse


def add_session(conn, workspace_id, status, profile=None):
    times = dict.fromkeys(["created_at", "expires_at", "ended_at"], now())
    whose = {"workspace_id": workspace_id, "key_id": "key", "node_id": "own", "region": "default"}
    row = SessionRow(id=new_id("ses"), status=status, options={}, **whose, **times)
    if profile:
        take_profile(conn, workspace_id, row.id, ProfileUse(name=profile))
    conn.execute(sessions.insert(), row.model_dump())
    return row.id


async def test_a_node_gets_only_its_own_closed_sessions_into_the_index(db):
    workspace = await db.write(create_workspace, "Test", operator_made=True)
    closed, running = [await db.write(add_session, workspace.id, status) for status in ("closed", "running")]
    await db.write(claim_bundles, "other", [closed, "../etc"])
    assert await db.read(find_recording, closed) is None

    await db.write(claim_bundles, "own", [closed, running])
    await db.write(update_recording, closed, status="lost")
    await db.write(claim_bundles, "own", [closed])
    assert (await db.read(find_recording, closed)).status == "pending"
    assert await db.read(find_recording, running) is None
    subjects = await db.read(lambda conn: conn.scalars(select(tasks.c.subject)).all())
    assert sorted(subjects) == [f"other/{closed}", f"own/{closed}", f"own/{running}"]


async def test_of_writers_that_race_for_a_profile_one_wins(db):
    workspace = await db.write(create_workspace, "Test", operator_made=True)
    for _ in range(5):
        tries = [db.write(add_session, workspace.id, "starting", "shop") for _ in range(5)]
        results = await asyncio.gather(*tries, return_exceptions=True)
        assert sorted(isinstance(result, ConflictError) for result in results) == [False, True, True, True, True]
        await db.write(lambda conn: conn.execute(sessions.update().values(status="closed")))
