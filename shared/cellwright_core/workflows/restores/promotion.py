"""The two ends of a restored copy: it becomes the live system, or it is thrown away."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.routines.schedules import skip_missed_ticks
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.infra.database.restores import Restore, pending_restore
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.database.tables import restores
from cellwright_core.infra.storage.base import MissingObjectError, Storage
from cellwright_core.infra.storage.overlay import keys_of_copy, shared_store
from cellwright_core.infra.tasks.repository import TaskKind, add_task, release_parked_tasks
from cellwright_core.plane import Plane
from cellwright_core.workflows.restores.findings import Findings
from cellwright_core.workflows.restores.search import search_storage, workspaces_in_use
from cellwright_wire.errors import CONFLICT, CellwrightError

log = structlog.get_logger()

MERGE_OBJECTS = TaskKind("merge_restored_objects", "recordings")

_STRIPE_SPOTS_A_REPEAT = timedelta(hours=23)


@dataclass(frozen=True)
class Promotion:
    findings: Findings
    tasks_released: int


async def go_live(plane: Plane) -> Promotion:
    """Safe beside the copy's running parts, and to repeat after a failure."""
    restore = await _require_copy(plane)
    findings = await search_storage(plane.db, plane.storage, plane.signer)
    # Now, since a part that starts after the switch no longer looks for the copy's objects.
    await merge_objects(plane, restore.id)
    return Promotion(findings, await plane.db.write(_switch))


async def merge_objects(plane: Plane, restore_id: str) -> None:
    shared = shared_store(plane.storage)
    for stored_as, key in (await keys_of_copy(shared, restore_id)).items():
        with suppress(MissingObjectError):
            await shared.move(stored_as, key)


async def end_drill(plane: Plane) -> int:
    return await delete_objects_of(shared_store(plane.storage), (await _require_copy(plane)).id)


async def delete_objects_of(shared: Storage, restore_id: str) -> int:
    """Those that this copy wrote, and no others. Returns how many they were."""
    written = await keys_of_copy(shared, restore_id)
    for stored_as in written:
        await shared.delete(stored_as)
    return len(written)


async def _require_copy(plane: Plane) -> Restore:
    if restore := await plane.pending_restore():
        return restore
    raise _not_a_copy()


def _not_a_copy() -> CellwrightError:
    return CONFLICT("This is a live system, and not a restored copy. Check --data-dir or CELLWRIGHT_DATABASE_URL.")


def _switch(conn: Connection) -> int:
    if (restore := pending_restore(conn, lock=True)) is None:
        raise _not_a_copy()
    conn.execute(restores.update().where(restores.c.id == restore.id).values(live_at=now()))
    for workspace_id in workspaces_in_use(conn):
        record(conn, the_operator(workspace_id), "installation.went_live", restore.id)
    skip_missed_ticks(conn)
    _waive_doubtful_overage(conn, restore)
    add_task(conn, MERGE_OBJECTS, restore.id)  # For what the copy wrote in the last moments.
    return release_parked_tasks(conn)


def _waive_doubtful_overage(conn: Connection, restore: Restore) -> None:
    """The original system has most likely reported it, and Stripe would count a late repeat a second time."""
    usage = session_usage.c
    doubtful = (
        usage.unreported_overage_s > 0,
        usage.ended_at < min(restore.restored_at, now() - _STRIPE_SPOTS_A_REPEAT),
    )
    for owed in conn.execute(select(session_usage).where(*doubtful)).all():
        log.warning("overage may be unbilled", session=owed.session_id, seconds=owed.unreported_overage_s)
        details = {"seconds": owed.unreported_overage_s}
        record(conn, the_operator(owed.workspace_id), "billing.overage_waived", owed.session_id, details)
    conn.execute(session_usage.update().where(*doubtful).values(unreported_overage_s=None))
