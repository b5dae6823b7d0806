"""Routines, their runs, and schedules."""

import time
import unicodedata
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright._async_io import sleep
from cellwright.paths import api_path
from cellwright_wire.actions import TIMEOUT
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, ErrorCode
from cellwright_wire.ids import is_id
from cellwright_wire.routines import (
    Routine,
    RoutineChanges,
    RoutineOptions,
    RoutineStep,
    Run,
    RunOptions,
    RunStatus,
    Schedule,
    ScheduleChanges,
    ScheduleOptions,
)
from cellwright_wire.sessions import SessionOptions

Steps = Sequence[RoutineStep | Mapping[str, Any]]
Params = Mapping[str, str | int | float]
Options = SessionOptions | Mapping[str, Any]


async def _routine_id(transport: AsyncTransport, routine: str) -> str:
    if is_id(routine := routine.strip()):
        return routine
    listed = transport.pages(Routine, "/v1/routines")
    ids = [found.id async for found in listed if _folded(found.name) == _folded(routine)]
    if not ids:
        raise NOT_FOUND(f"There is no routine {routine!r} in this workspace. List the routines to see them.")
    if len(ids) > 1:
        raise INVALID_REQUEST(f"{len(ids)} routines are named {routine!r}. Give an id: {', '.join(ids[:10])}")
    return ids[0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class AsyncRoutines:
    """`routine` is an id, or a name that only one routine has."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        name: str,
        *,
        session_id: str | None = None,
        steps: Steps | None = None,
        params: Params | None = None,
        sensitive: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Routine:
        """From a session's actions, or from steps. `params` has each parameter's value as it was typed."""
        fields = {"session_id": session_id, "steps": steps, "params": params, "sensitive": sensitive}
        options = build(RoutineOptions, fields | {"name": name, "description": description})
        return await self._transport.call(Routine, "POST", "/v1/routines", json=as_json(options))

    async def get(self, routine: str) -> Routine:
        return await self._transport.call(Routine, "GET", await self._path(routine))

    def list(self) -> AsyncIterator[Routine]:
        return self._transport.pages(Routine, "/v1/routines")

    async def update(
        self,
        routine: str,
        *,
        name: str | None = None,
        description: str | None = None,
        steps: Steps | None = None,
        sensitive: Sequence[str] | None = None,
    ) -> Routine:
        fields = {"name": name, "description": description, "steps": steps, "sensitive": sensitive}
        body = as_json(build(RoutineChanges, fields))
        return await self._transport.call(Routine, "PATCH", await self._path(routine), json=body)

    async def delete(self, routine: str) -> Routine:
        return await self._transport.call(Routine, "DELETE", await self._path(routine))

    async def start(
        self,
        routine: str,
        params: Params | None = None,
        *,
        session_id: str | None = None,
        session: Options | None = None,
    ) -> Run:
        """Queues a run, and returns at once."""
        body = as_json(build(RunOptions, {"params": params, "session_id": session_id, "session": session}))
        return await self._transport.call(Run, "POST", await self._path(routine, "runs"), json=body)

    async def run(
        self,
        routine: str,
        params: Params | None = None,
        *,
        session_id: str | None = None,
        session: Options | None = None,
    ) -> Run:
        """Runs it to its end, and raises its error if it fails."""
        started = await self.start(routine, params, session_id=session_id, session=session)
        run = await AsyncRuns(self._transport).wait(started.id)
        if run.error:
            where = "" if run.error.step is None else f" at step {run.error.step + 1}"
            raise ErrorCode(run.error.code, 422)(f"Run {run.id} failed{where}. {run.error.message}")
        return run

    async def _path(self, routine: str, *rest: str) -> str:
        return api_path("routines", await _routine_id(self._transport, routine), *rest)


class AsyncRuns:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def get(self, run_id: str) -> Run:
        return await self._transport.call(Run, "GET", api_path("runs", run_id))

    def list(
        self, *, routine_id: str | None = None, schedule_id: str | None = None, status: RunStatus | None = None
    ) -> AsyncIterator[Run]:
        """Newest first."""
        filters = {"routine_id": routine_id, "schedule_id": schedule_id, "status": status}
        return self._transport.pages(Run, "/v1/runs", filters)

    async def wait(self, run_id: str, *, timeout_s: float | None = None) -> Run:
        """The run once it has ended, whether it succeeded or failed."""
        began = time.monotonic()
        while (run := await self.get(run_id)).ended_at is None:
            waited_s = time.monotonic() - began
            if timeout_s is not None and waited_s > timeout_s:
                raise TIMEOUT(f"Run {run.id} is still {run.status}. Wait again, or cancel it.")
            await sleep(min(0.05 + waited_s / 10, 2))
        return run

    async def cancel(self, run_id: str) -> Run:
        return await self._transport.call(Run, "POST", api_path("runs", run_id, "cancel"))


class AsyncSchedules:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        routine: str,
        cron: str,
        *,
        timezone: str | None = None,
        name: str | None = None,
        params: Params | None = None,
        session: Options | None = None,
        enabled: bool = True,
    ) -> Schedule:
        """Its runs have this key's rights, for as long as the key is in force."""
        fields = {"timezone": timezone, "name": name, "params": params, "session": session, "enabled": enabled}
        routine_id = await _routine_id(self._transport, routine)
        body = as_json(build(ScheduleOptions, fields | {"routine_id": routine_id, "cron": cron}))
        return await self._transport.call(Schedule, "POST", "/v1/schedules", json=body)

    async def get(self, schedule_id: str) -> Schedule:
        return await self._transport.call(Schedule, "GET", api_path("schedules", schedule_id))

    def list(self, *, routine_id: str | None = None) -> AsyncIterator[Schedule]:
        return self._transport.pages(Schedule, "/v1/schedules", {"routine_id": routine_id})

    async def update(
        self,
        schedule_id: str,
        *,
        cron: str | None = None,
        timezone: str | None = None,
        name: str | None = None,
        params: Params | None = None,
        session: Options | None = None,
        enabled: bool | None = None,
    ) -> Schedule:
        fields = {"timezone": timezone, "name": name, "params": params, "session": session, "enabled": enabled}
        body = as_json(build(ScheduleChanges, fields | {"cron": cron}))
        return await self._transport.call(Schedule, "PATCH", api_path("schedules", schedule_id), json=body)

    async def delete(self, schedule_id: str) -> Schedule:
        return await self._transport.call(Schedule, "DELETE", api_path("schedules", schedule_id))
