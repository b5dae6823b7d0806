from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.routines import cron, schedules
from cellwright_core.infra.database.schema import now
from cellwright_wire.base import Listing
from cellwright_wire.routines import Schedule, ScheduleChanges, ScheduleOptions, Ticks, Timing
from cellwright_wire.scopes import Scope

_ONE = "/{schedule_id:str}"


@post()
async def create_schedule(plane: ThePlane, caller: TheCaller, data: JSONBody[ScheduleOptions]) -> Schedule:
    """Its runs have the caller's rights, for as long as the caller has them."""
    return await schedules.create_schedule(plane.db, plane.secrets, caller, data)


@get(opt=needs(Scope.SESSIONS_READ))
async def list_schedules(
    plane: ThePlane, caller: TheCaller, page: ThePage, routine_id: FromQuery[str | None] = None
) -> Listing[Schedule]:
    return await plane.db.read(schedules.list_schedules, caller.workspace_id, routine_id, page)


@get(_ONE, opt=needs(Scope.SESSIONS_READ))
async def get_schedule(plane: ThePlane, caller: TheCaller, schedule_id: FromPath[str]) -> Schedule:
    return (await plane.db.read(schedules.get_schedule, caller.workspace_id, schedule_id)).describe()


@patch(_ONE)
async def change_schedule(
    plane: ThePlane, caller: TheCaller, schedule_id: FromPath[str], data: JSONBody[ScheduleChanges]
) -> Schedule:
    """Any change but a new name or a pause makes it run as the caller, who must give another's secrets again."""
    return await schedules.change_schedule(plane.db, plane.secrets, caller, schedule_id, data)


@delete(_ONE, status_code=200)
async def delete_schedule(plane: ThePlane, caller: TheCaller, schedule_id: FromPath[str]) -> Schedule:
    return await plane.db.write(schedules.delete_schedule, caller, schedule_id)


@post("/preview", status_code=200, opt=needs(Scope.SESSIONS_READ) | {"repeatable": True})
async def preview_schedule(caller: TheCaller, data: JSONBody[Timing]) -> Ticks:
    """When such a schedule would next run. It saves nothing."""
    caller.require(Scope.SESSIONS_READ)
    return Ticks(times=cron.next_ticks(data.cron, data.timezone, now(), 5), timezone=data.timezone)


ROUTES = [
    Router(
        "/v1/schedules",
        route_handlers=[
            create_schedule,
            list_schedules,
            get_schedule,
            change_schedule,
            delete_schedule,
            preview_schedule,
        ],
        tags=["schedules"],
        opt=needs(Scope.ROUTINES_WRITE),
    )
]
