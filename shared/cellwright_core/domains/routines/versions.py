"""The steps that a routine had before each edit."""

from sqlalchemy import Connection, select

from cellwright_core.domains.routines.repository import get_routine
from cellwright_core.domains.routines.tables import routine_versions
from cellwright_wire.base import Listing
from cellwright_wire.routines import Routine, RoutineVersion

_KEPT = 50


def keep_version(conn: Connection, routine: Routine) -> None:
    """Before its steps are replaced."""
    conn.execute(routine_versions.insert(), _current(routine).model_dump() | {"routine_id": routine.id})
    old = (routine_versions.c.routine_id == routine.id) & (routine_versions.c.version <= routine.version - _KEPT)
    conn.execute(routine_versions.delete().where(old))


def list_versions(conn: Connection, workspace_id: str, routine_id: str) -> Listing[RoutineVersion]:
    """Newest first."""
    routine = get_routine(conn, workspace_id, routine_id)
    query = select(routine_versions).where(routine_versions.c.routine_id == routine.id)
    earlier = conn.execute(query.order_by(routine_versions.c.version.desc())).mappings()
    return Listing(data=[_current(routine), *map(RoutineVersion.model_validate, earlier)])


def _current(routine: Routine) -> RoutineVersion:
    return RoutineVersion(version=routine.version, steps=routine.steps, saved_at=routine.updated_at)
