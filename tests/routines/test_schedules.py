"""Each tick fires once, at the right local time, with its owner's rights."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from cellwright_core.domains.routines import tables
from cellwright_core.domains.routines.cron import next_tick
from cellwright_core.domains.routines.runs import RunRow
from cellwright_core.domains.routines.schedules import fire_due_schedules, get_schedule, take_tick
from cellwright_core.domains.workspaces.repository import create_workspace
from cellwright_core.infra.database.schema import now
from cellwright_wire.errors import InvalidRequestError
from cellwright_wire.ids import new_id
from tests.business.people import member_of
from tests.harness.waiting import eventually

YEARLY = "0 0 1 1 *"


def make_due(stack, schedule_id, ago=timedelta()):
    with stack.db.engine.begin() as conn:
        conn.execute(
            tables.schedules.update().where(tables.schedules.c.id == schedule_id).values(next_run_at=now() - ago)
        )


@pytest.fixture
def routine(client, site):
    site.page("", "/tick")
    return client.routines.create("Tick", steps=[{"type": "navigate", "url": f"{site.origin}/tick?t={{{{token}}}}"}])


@pytest.mark.parametrize(
    ("cron", "after", "ticks"),
    [
        ("30 2 * * *", "03-27 12:00", ["03-28 01:00", "03-29 00:30"]),  # Paris skips 02:30.
        ("30 2 * * *", "10-30 12:00", ["10-31 00:30", "11-01 01:30"]),  # It has two.
        ("30 2 * * *", "10-31 01:10", ["11-01 01:30"]),
        ("@Hourly", "10-30 23:30", ["10-31 00:00", "10-31 01:00", "10-31 02:00"]),
        ("0  9 * * MON-fri", "01-01 12:00", ["01-04 08:00"]),
    ],
)
def test_ticks_follow_the_local_clock(cron, after, ticks):
    moment = datetime.fromisoformat(f"2027-{after}").replace(tzinfo=UTC)
    assert [f"{(moment := next_tick(cron, 'Europe/Paris', moment)):%m-%d %H:%M}" for _ in ticks] == ticks


@pytest.mark.parametrize("cron", ["* * * * * *", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", "² * * * *", "daily"])
def test_a_bad_expression_is_refused(cron):
    with pytest.raises(InvalidRequestError, match="cron: "):
        next_tick(cron, "UTC", now())


async def test_of_many_workers_one_takes_the_tick(db):
    workspace = await db.write(create_workspace, "Test", operator_made=True)
    shared = {"workspace_id": workspace.id, "params": {}, "created_at": now()}
    owned = shared | {"routine_id": new_id("rtn"), "key_id": "key", "sealed": b""}

    def fill(conn):
        fields = {"id": owned["routine_id"], "name": "r", "version": 1, "steps": [], "updated_at": now()}
        conn.execute(tables.routines.insert(), shared | fields)
        fields = {"id": new_id("sch"), "cron": YEARLY, "timezone": "UTC", "runs_as": "key", "session": {}}
        conn.execute(tables.schedules.insert(), owned | fields | {"next_run_at": now()})
        return get_schedule(conn, workspace.id, fields["id"])

    schedule = await db.write(fill)
    fields = owned | {"routine_version": 1, "schedule_id": schedule.id, "status": "queued", "started_by": "key"}
    runs = [RunRow(id=new_id("run"), session_id=None, owns_session=True, **fields) for _ in range(8)]
    assert sum(await asyncio.gather(*(db.write(take_tick, schedule, run) for run in runs))) == 1

    # That run has not ended, so the next tick is passed over.
    schedule = await db.read(get_schedule, workspace.id, schedule.id)
    await db.write(take_tick, schedule, runs[0])
    assert await db.read(lambda conn: conn.scalar(select(func.count()).select_from(tables.runs))) == 1
    assert (await db.read(get_schedule, workspace.id, schedule.id)).last_skipped_at


async def test_years_of_downtime_make_one_run(stack, plane, client, site, routine):
    schedule = client.schedules.create(routine.id, YEARLY, timezone="asia/tokyo", params={"token": "t0ps3cret"})
    assert (schedule.timezone, schedule.params) == ("Asia/Tokyo", {"token": None})
    make_due(stack, schedule.id, timedelta(days=3000))
    await asyncio.gather(*(fire_due_schedules(plane.db, plane.secrets) for _ in range(5)))

    [run] = client.runs.list(schedule_id=schedule.id)
    assert client.runs.wait(run.id, timeout_s=30).url.endswith("/tick?t=[redacted]")
    after = client.schedules.get(schedule.id)
    assert (after.last_run_id, after.next_run_at, len(site.hits("/tick"))) == (run.id, schedule.next_run_at, 1)
    assert "t0ps3cret" not in str(stack.sql("SELECT * FROM schedules"))


def test_a_schedule_ends_with_its_owners_membership(stack, workspace, admin, client, routine):
    person = member_of(stack, workspace.id, "member")
    body = {"routine_id": routine.id, "cron": YEARLY, "params": {"token": "t"}}
    schedule_id = person.post("/v1/schedules", json=body).json()["id"]
    admin.delete(f"/v1/workspace/members/{person.user_id}").raise_for_status()
    make_due(stack, schedule_id)
    assert "no longer in the workspace" in eventually(lambda: client.schedules.get(schedule_id).disabled_reason)
    assert list(client.runs.list()) == []


def test_new_steps_get_neither_the_rights_nor_the_secrets_of_anothers_schedule(stack, workspace, client, routine):
    theirs = stack.sdk(workspace.admin_key).schedules.create(routine.id, YEARLY, params={"token": "theirs"})
    ours = client.schedules.create(routine.id, YEARLY, params={"token": "ours"})
    client.routines.update(routine.id, steps=[*routine.steps, {"type": "reload"}])
    assert {each.id: each.enabled for each in client.schedules.list()} == {theirs.id: False, ours.id: True}
    with pytest.raises(InvalidRequestError, match="value for token"):
        client.schedules.update(theirs.id, enabled=True)
    taken = client.schedules.update(theirs.id, enabled=True, params={"token": "ours"})
    assert (taken.enabled, taken.disabled_reason, taken.runs_as) == (True, None, ours.runs_as)

    client.routines.delete(routine.id)
    assert list(client.schedules.list()) == []
