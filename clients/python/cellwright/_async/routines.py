"""Routines, their runs, and schedules."""

import time
import unicodedata
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright._async_io import sleep
from cellwright.paths import api_path
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, ErrorCode
from cellwright_wire.ids import is_id
from cellwright_wire.results import TIMEOUT
from cellwright_wire.routines import (
    Repair,
    Routine,
    RoutineChanges,
    RoutineOptions,
    RoutineVersion,
    Run,
    RunDefaults,
    RunOptions,
    RunStatus,
    Schedule,
    ScheduleChanges,
    ScheduleOptions,
)
from cellwright_wire.sessions import SessionOptions
from cellwright_wire.steps import RoutineStep

Steps = Sequence[RoutineStep | Mapping[str, Any]]
Scalar = str | int | float
Params = Mapping[str, Scalar | Sequence[Scalar | Mapping[str, Scalar]]]
Defaults = RunDefaults | Mapping[str, Any]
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


def _given(model: BaseModel) -> dict[str, Any]:
    """Without the session options that were left out, since those are then the routine's."""
    session = getattr(model, "session", None)
    return as_json(model) | ({"session": session.model_dump(mode="json", exclude_unset=True)} if session else {})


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
        for_each: str | None = None,
        credential: str | None = None,
        session: Defaults | None = None,
    ) -> Routine:
        """From a session's actions, or from steps. `params` has each parameter's value as it was typed."""
        fields = {"session_id": session_id, "steps": steps, "params": params, "sensitive": sensitive}
        more = {"for_each": for_each, "credential": credential, "session": session}
        options = build(RoutineOptions, {**fields, **more, "name": name, "description": description})
        return await self._transport.call(Routine, "POST", "/v1/routines", json=_given(options))

    async def get(self, routine: str) -> Routine:
        return await self._transport.call(Routine, "GET", await self._path(routine))

    def list(self) -> AsyncIterator[Routine]:
        return self._transport.pages(Routine, "/v1/routines")

    async def versions(self, routine: str) -> AsyncIterator[RoutineVersion]:
        """Newest first."""
        async for version in self._transport.pages(RoutineVersion, await self._path(routine, "versions")):
            yield version

    async def update(
        self,
        routine: str | Routine,
        *,
        name: str | None = None,
        description: str | None = None,
        steps: Steps | None = None,
        sensitive: Sequence[str] | None = None,
        session: Defaults | None = None,
        version: int | None = None,
    ) -> Routine:
        """Given the `Routine` that was edited, or its `version`, it raises a conflict if that copy is stale."""
        if isinstance(routine, Routine):
            version = version or routine.version
            routine = routine.id
        fields = {"name": name, "description": description, "steps": steps, "sensitive": sensitive}
        body = as_json(build(RoutineChanges, {**fields, "session": session, "version": version}))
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
        keep_open: bool = False,
    ) -> Run:
        """Queues a run, and returns at once. With `keep_open`, a run that fails leaves its session open."""
        fields = {"params": params, "session_id": session_id, "session": session, "keep_open": keep_open}
        body = _given(build(RunOptions, fields))
        return await self._transport.call(Run, "POST", await self._path(routine, "runs"), json=body)

    async def run(
        self,
        routine: str,
        params: Params | None = None,
        *,
        session_id: str | None = None,
        session: Options | None = None,
        keep_open: bool = False,
    ) -> Run:
        """Runs it to its end, and raises its error if it fails."""
        started = await self.start(routine, params, session_id=session_id, session=session, keep_open=keep_open)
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

    async def picture(self, run_id: str) -> bytes:
        """A JPEG of the page as the run failed."""
        return (await self._transport.send("GET", api_path("runs", run_id, "picture"))).content

    async def repair(self, run_id: str, *, keep_rest: bool = False) -> Routine:
        """A new version, with what was done in the run's session since it failed in place of the steps left."""
        body = as_json(Repair(keep_rest=keep_rest))
        return await self._transport.call(Routine, "POST", api_path("runs", run_id, "repair"), json=body)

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
        body = _given(build(ScheduleOptions, fields | {"routine_id": routine_id, "cron": cron}))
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
        body = _given(build(ScheduleChanges, fields | {"cron": cron}))
        return await self._transport.call(Schedule, "PATCH", api_path("schedules", schedule_id), json=body)

    async def delete(self, schedule_id: str) -> Schedule:
        return await self._transport.call(Schedule, "DELETE", api_path("schedules", schedule_id))
