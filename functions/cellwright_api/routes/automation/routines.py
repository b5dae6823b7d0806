from urllib.parse import urlencode

from litestar import Response, Router, delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, TheRoute, needs
from cellwright_core.domains.routines import repository, runs, service, tables, versions
from cellwright_core.workflows.routines import recorded
from cellwright_wire.base import Listing
from cellwright_wire.routines import (
    Repair,
    Routine,
    RoutineChanges,
    RoutineOptions,
    RoutineVersion,
    Run,
    RunOptions,
    RunStatus,
    Teaching,
)
from cellwright_wire.scopes import Scope

_ROUTINE = "/routines/{routine_id:str}"
_TEACHING = "/sessions/{session_id:str}/teaching"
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


@get(f"{_ROUTINE}/versions")
async def list_routine_versions(
    plane: ThePlane, caller: TheCaller, routine_id: FromPath[str]
) -> Listing[RoutineVersion]:
    """Newest first. To go back to one, save its steps again."""
    return await plane.db.read(versions.list_versions, caller.workspace_id, routine_id)


@get("/runs/{run_id:str}/picture", media_type="image/jpeg")
async def get_run_picture(plane: ThePlane, caller: TheCaller, run_id: FromPath[str]) -> Response[bytes]:
    """The page as the run failed."""
    return Response(await plane.db.read(runs.get_picture, caller.workspace_id, run_id), media_type="image/jpeg")


@post("/runs/{run_id:str}/repair", status_code=200, opt=_WRITE)
async def repair_routine(
    plane: ThePlane, caller: TheCaller, run_id: FromPath[str], data: JSONBody[Repair | None] = None
) -> Routine:
    """Saves a new version, in which what was done in the run's session since it failed replaces the rest."""
    return await recorded.repair_routine(plane, caller, run_id, data or Repair())


@get(_TEACHING)
async def get_teaching(route: TheRoute) -> Teaching:
    return Teaching.model_validate_json(await route.call("GET", "/teaching"))


@put(_TEACHING, opt=needs(Scope.SESSIONS_CONTROL))
async def set_teaching(route: TheRoute, data: JSONBody[Teaching]) -> Teaching:
    """Starts or stops keeping the caller's input in the live view as steps. Handing back stops it too."""
    path = f"/teaching?{urlencode({'holder': route.caller.actor_id})}"
    return Teaching.model_validate_json(await route.call("PUT", path, data))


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
            list_routine_versions,
            get_run_picture,
            repair_routine,
            get_teaching,
            set_teaching,
        ],
        tags=["routines"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
