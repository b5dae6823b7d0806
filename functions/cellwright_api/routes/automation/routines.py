from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.routines import repository, runs, service, tables
from cellwright_core.workflows.routines import recorded
from cellwright_wire.base import Listing
from cellwright_wire.routines import Routine, RoutineChanges, RoutineOptions, Run, RunOptions, RunStatus
from cellwright_wire.scopes import Scope

_ROUTINE = "/routines/{routine_id:str}"
_WRITE = needs(Scope.ROUTINES_WRITE)


@post("/routines", opt=_WRITE)
async def create_routine(plane: ThePlane, caller: TheCaller, data: JSONBody[RoutineOptions]) -> Routine:
    """From a session's successful actions, or from steps."""
    return await recorded.create_routine(plane, caller, data)


@get("/routines")
async def list_routines(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Routine]:
    return await plane.db.read(repository.list_rows, tables.routines, Routine, caller.workspace_id, {}, page)


@get(_ROUTINE)
async def get_routine(plane: ThePlane, caller: TheCaller, routine_id: FromPath[str]) -> Routine:
    return await plane.db.read(repository.get_routine, caller.workspace_id, routine_id)


@patch(_ROUTINE, opt=_WRITE)
async def change_routine(
    plane: ThePlane, caller: TheCaller, routine_id: FromPath[str], data: JSONBody[RoutineChanges]
) -> Routine:
    """`steps` replaces them all. That pauses other people's schedules of it, unless an admin does it."""
    return await plane.db.write(service.change_routine, caller, routine_id, data)


@delete(_ROUTINE, status_code=200, opt=_WRITE)
async def delete_routine(plane: ThePlane, caller: TheCaller, routine_id: FromPath[str]) -> Routine:
    """Along with its schedules and its runs. Those that are under way stop."""
    return await plane.db.write(service.delete_routine, caller, routine_id)


@post(f"{_ROUTINE}/runs", status_code=202, opt=_WRITE)
async def start_run(
    plane: ThePlane, caller: TheCaller, routine_id: FromPath[str], data: JSONBody[RunOptions | None] = None
) -> Run:
    """Poll `/v1/runs/{id}` until its status is `succeeded` or `failed`."""
    return await runs.start_run(plane.db, plane.secrets, caller, routine_id, data or RunOptions())


@get(f"{_ROUTINE}/runs")
async def list_routine_runs(
    plane: ThePlane, caller: TheCaller, routine_id: FromPath[str], page: ThePage
) -> Listing[Run]:
    await plane.db.read(repository.get_routine, caller.workspace_id, routine_id)
    return await plane.db.read(
        repository.list_rows, tables.runs, Run, caller.workspace_id, {"routine_id": routine_id}, page
    )


@get("/runs")
async def list_runs(
    plane: ThePlane,
    caller: TheCaller,
    page: ThePage,
    routine_id: FromQuery[str | None] = None,
    schedule_id: FromQuery[str | None] = None,
    status: FromQuery[RunStatus | None] = None,
) -> Listing[Run]:
    filters = {"routine_id": routine_id, "schedule_id": schedule_id, "status": status}
    return await plane.db.read(repository.list_rows, tables.runs, Run, caller.workspace_id, filters, page)


@get("/runs/{run_id:str}")
async def get_run(plane: ThePlane, caller: TheCaller, run_id: FromPath[str]) -> Run:
    return await plane.db.read(runs.get_run, caller.workspace_id, run_id)


@post("/runs/{run_id:str}/cancel", status_code=200, opt=_WRITE)
async def cancel_run(plane: ThePlane, caller: TheCaller, run_id: FromPath[str]) -> Run:
    """It fails as `cancelled`, and takes no further step. A run that has ended stays as it is."""
    return await plane.db.write(runs.cancel_run, caller, run_id)


ROUTES = [
    Router(
        "/v1",
        route_handlers=[
            create_routine,
            list_routines,
            get_routine,
            change_routine,
            delete_routine,
            start_run,
            list_routine_runs,
            list_runs,
            get_run,
            cancel_run,
        ],
        tags=["routines"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
