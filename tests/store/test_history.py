from datetime import timedelta

from sqlalchemy import func, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.audit.tables import audit_entries
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.keys.repository import issue_key
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.routines.runs import RunRow
from cellwright_core.domains.routines.tables import routines, runs
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.usage.service import report
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.domains.workspaces.repository import create_workspace
from cellwright_core.infra.database.schema import now
from cellwright_core.workflows.retention.history import forget_nodes, forget_sessions, forget_sign_ins
from cellwright_core.workflows.sessions.metering import record_session_usage
from cellwright_wire.keys import KeyOptions
from cellwright_wire.periods import Period
from tests.harness.planes import add_session

OLD = timedelta(days=100)
CUTOFF = now() - timedelta(days=90)


def add_run(conn, workspace_id, session_id):
    made = {"workspace_id": workspace_id, "created_at": now()}
    conn.execute(routines.insert().values(id="rtn", name="", version=1, params=[], steps=[], updated_at=now(), **made))
    whose = {"routine_id": "rtn", "routine_version": 1, "schedule_id": None, "key_id": "key", "started_by": "key"}
    run = RunRow(
        id="run", status="succeeded", sealed=None, params={}, session_id=session_id, owns_session=True, **whose, **made
    )
    conn.execute(runs.insert(), run.model_dump())


def fill(conn):
    workspace_id = create_workspace(conn, "Test", operator_made=True).id
    key_id = issue_key(conn, workspace_id, KeyOptions(name="agent")).id

    def add(age=OLD, recording=None, **values):
        row = add_session(conn, workspace_id, age, key_id=key_id, **values)
        record_session_usage(conn, row)
        record(conn, the_operator(workspace_id), "handoff.started", row.id)
        if recording:
            ours = {"session_id": row.id, "workspace_id": workspace_id, "ended_at": row.ended_at}
            conn.execute(recordings.insert().values(status=recording, **ours))
        return row.id

    add(recording="deleted")
    for _ in range(510):
        add()
    kept = {status: add(recording=status) for status in ("stored", "pending", "lost")}
    kept |= {name: add() for name in ("unbilled", "forked", "run")}
    kept["young fork"] = add(timedelta(days=89), forked_from={"session_id": kept["forked"], "seq": 1})
    kept["unmetered"] = add_session(conn, workspace_id, OLD).id
    kept["running"] = add_session(conn, workspace_id, OLD, status="running", ended_at=None).id
    conn.execute(
        session_usage.update().where(session_usage.c.session_id == kept["unbilled"]).values(unreported_overage_s=5)
    )
    add_run(conn, workspace_id, kept["run"])
    return workspace_id, kept


async def test_old_sessions_go_and_nothing_that_is_kept_loses_its_own(db):
    workspace_id, kept = await db.write(fill)

    def ledgers(conn):
        usage = report(conn, workspace_id, Period.model_validate({"from": "2001-01-01", "to": "2999-01-01"}))
        return usage, conn.scalar(select(func.count()).select_from(audit_entries))

    before = await db.read(ledgers)
    assert await forget_sessions(db, CUTOFF) == 511
    assert await db.read(lambda conn: set(conn.scalars(select(sessions.c.id)))) == set(kept.values())
    assert (await db.read(ledgers), before[0].sessions) == (before, 518)


async def test_old_sign_ins_and_lost_nodes_go_unless_something_needs_them(db):
    def fill(conn):
        workspace_id = create_workspace(conn, "Test", operator_made=True).id
        for name, web_session_id, age in [
            ("old", "web", OLD),
            ("used", "web", OLD),
            ("api", None, OLD),
            ("new", "web", -OLD),
        ]:
            key_id = issue_key(conn, workspace_id, KeyOptions(name=name)).id
            conn.execute(
                keys.update().where(keys.c.id == key_id).values(web_session_id=web_session_id, expires_at=now() - age)
            )
            if name == "used":
                record_session_usage(conn, add_session(conn, workspace_id, key_id=key_id))
        for name, lost_at, revoked_at in [
            ("gone", now() - OLD, None),
            ("revoked", now() - OLD, now()),
            ("up", None, None),
        ]:
            conn.execute(
                nodes.insert().values(id=name, record={}, heard_at=now(), lost_at=lost_at, revoked_at=revoked_at)
            )

    await db.write(fill)
    await forget_sign_ins(db, CUTOFF)
    await db.write(forget_nodes, CUTOFF)
    assert await db.read(lambda conn: set(conn.scalars(select(keys.c.name)))) == {"used", "api", "new"}
    assert await db.read(lambda conn: set(conn.scalars(select(nodes.c.id)))) == {"revoked", "up"}
