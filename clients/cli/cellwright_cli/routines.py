"""Commands for routines, their runs and their schedules."""

import getpass
import json as jsonlib
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from cellwright import Cellwright
from cellwright.cli.arguments import named_values, parse_json
from cellwright.cli.failure import CommandError
from cellwright.routine_text import render_routine, render_run, routine_line, status_of
from cellwright.text import quoted
from cellwright_cli.call import PLAIN, Call, when
from cellwright_cli.session_option import Common
from cellwright_wire.routines import Routine, Run, RunStatus, Schedule

routines = App(name="routines", help="A session's actions, kept to run again. Name one by its name or its id.")
runs = App(name="runs", help="The runs of routines.")
schedules = App(name="schedules", help="Run routines on a schedule.")

_POLL_S = 0.25


@routines.default
@routines.command(name="list")
def list_routines(*, call: Call = PLAIN) -> None:
    """List the routines."""
    with call.client() as client:
        call.show_all(client.routines.list(), routine_line, "There are no routines.")


@routines.command
def create(
    name: str,
    *params: str,
    session: Annotated[str | None, Parameter(alias="-s")] = None,
    file: Path | None = None,
    sensitive: list[str] | None = None,
    for_each: str | None = None,
    credential: str | None = None,
    call: Call = PLAIN,
) -> None:
    """Keep a session's actions as a routine, or make one from a file.

    Parameters
    ----------
    params
        NAME=VALUE for each value that changes from run to run, as it was typed.
    session
        Default: CELLWRIGHT_SESSION, or the session last opened from this folder or one above it.
    file
        JSON: a list of steps, or what `routines show --json` prints.
    sensitive
        A parameter to treat as a password. Repeatable.
    for_each
        A parameter to take a list for, and to repeat the steps of.
    credential
        Fill the login that was typed from this vault credential.
    """
    if file and session:
        raise CommandError("Give --session or --file, not both.")
    source = _read(file, sensitive) if file else {"session_id": Common(session=session).session_id()}
    source.pop("version", None)
    options = {"sensitive": sensitive, "for_each": for_each, "credential": credential, **source}
    with call.client() as client:
        made = client.routines.create(name, params=named_values(params), **options)
    call.show(made, render_routine(made))


@routines.command
def update(routine: str, file: Path, *, call: Call = PLAIN) -> None:
    """Replace a routine's steps with those in a file, such as an edited `routines show --json`.

    If the routine has changed since that was printed, nothing is saved.
    """
    with call.client() as client:
        changed = client.routines.update(routine, **_read(file))
    call.show(changed, render_routine(changed))


@routines.command
def show(routine: str, *, call: Call = PLAIN) -> None:
    """Print a routine's steps."""
    with call.client() as client:
        found = client.routines.get(routine)
    call.show(found, render_routine(found))


@routines.command
def versions(routine: str, *, call: Call = PLAIN) -> None:
    """List a routine's versions, newest first. With --json, each has its steps."""
    with call.client() as client:
        call.show_all(client.routines.versions(routine), lambda one: f"{one.version:>3}  {when(one.saved_at)}", "")


@routines.command
def run(
    routine: str,
    *params: str,
    profile: str | None = None,
    detach: bool = False,
    keep_open: bool = False,
    call: Call = PLAIN,
) -> None:
    """Run a routine in a new session, and wait for its end. Exits 1 if it fails.

    Parameters
    ----------
    params
        NAME=VALUE, once for each item of a list. A sensitive one that is left out is asked for, or read from
        standard input.
    profile
        A saved login to use and update.
    detach
        Print the run's id, and do not wait.
    keep_open
        If it fails, leave its session open, to finish the job there and then use `runs repair`.
    """
    with call.client() as client:
        found = client.routines.get(routine)
        started = client.routines.start(
            found.id, _values(found, params), session=_session(profile), keep_open=keep_open
        )
        if detach:
            call.show(started, started.id)
        else:
            _follow(client, started, call)


@routines.command
def delete(routine: str, *, call: Call = PLAIN) -> None:
    """Delete a routine, with its schedules and its runs."""
    with call.client() as client:
        deleted = client.routines.delete(routine)
    call.show(deleted, f"Deleted {quoted(deleted.name)}.")


@runs.default
@runs.command(name="list")
def list_runs(
    *, routine: str | None = None, status: RunStatus | None = None, limit: int = 50, call: Call = PLAIN
) -> None:
    """List runs, newest first."""
    with call.client() as client:
        listed = client.runs.list(routine_id=routine and client.routines.get(routine).id, status=status)
        call.show_all(islice(listed, max(limit, 0)), _run_line, "There are no such runs.")


@runs.command(name="show")
def show_run(run_id: str, *, call: Call = PLAIN) -> None:
    """Print how a run went."""
    with call.client() as client:
        found = client.runs.get(run_id)
    call.show(found, render_run(found))


@runs.command
def wait(run_id: str, *, call: Call = PLAIN) -> None:
    """Wait for a run's end. Exits 1 if it fails."""
    with call.client() as client:
        _follow(client, client.runs.get(run_id), call)


@runs.command
def repair(run_id: str, *, keep_rest: bool = False, call: Call = PLAIN) -> None:
    """Save what was done in a failed run's session as a new version of its routine.

    Parameters
    ----------
    keep_rest
        Replace only the step that failed, and keep those after it.
    """
    with call.client() as client:
        changed = client.runs.repair(run_id, keep_rest=keep_rest)
    call.show(changed, render_routine(changed))


@runs.command
def cancel(run_id: str, *, call: Call = PLAIN) -> None:
    """Take no further step."""
    with call.client() as client:
        cancelled = client.runs.cancel(run_id)
    call.show(cancelled, render_run(cancelled))


@schedules.default
@schedules.command(name="list")
def list_schedules(*, call: Call = PLAIN) -> None:
    """List the schedules."""
    with call.client() as client:
        names = {routine.id: routine.name for routine in client.routines.list()}
        call.show_all(
            client.schedules.list(),
            lambda one: f"{_schedule_line(one)}  {quoted(names.get(one.routine_id, one.routine_id))}",
            "There are no schedules.",
        )


@schedules.command(name="create")
def create_schedule(
    routine: str, cron: str, *params: str, timezone: str = "UTC", profile: str | None = None, call: Call = PLAIN
) -> None:
    """Run a routine by the clock, with this key's rights.

    Parameters
    ----------
    cron
        Five fields in quotes, such as "0 7 * * mon", or @hourly, @daily and the like.
    params
        NAME=VALUE. A sensitive one that is left out is asked for, or read from standard input.
    timezone
        Such as Europe/Paris.
    profile
        A saved login to use and update.
    """
    if len(cron.split()) == 1 and not cron.startswith("@"):
        raise CommandError('Put the five fields of the schedule in quotes, as in "0 7 * * mon".')
    with call.client() as client:
        found = client.routines.get(routine)
        values = _values(found, params)
        made = client.schedules.create(found.id, cron, timezone=timezone, params=values, session=_session(profile))
    call.show(made, _schedule_line(made))


@schedules.command
def pause(schedule_id: str, *, call: Call = PLAIN) -> None:
    """Start no runs until it is resumed."""
    _switch(schedule_id, call, enabled=False)


@schedules.command
def resume(schedule_id: str, *, call: Call = PLAIN) -> None:
    """Start runs again, with this key's rights."""
    _switch(schedule_id, call, enabled=True)


@schedules.command(name="delete")
def delete_schedule(schedule_id: str, *, call: Call = PLAIN) -> None:
    """Delete a schedule."""
    with call.client() as client:
        deleted = client.schedules.delete(schedule_id)
    call.show(deleted, f"Deleted {deleted.id}.")


def _read(file: Path, sensitive: Sequence[str] | None = None) -> dict[str, Any]:
    held = parse_json(file.read_bytes(), str(file))
    held = {"steps": held} if isinstance(held, list) else held
    if not isinstance(held, dict) or not held.get("steps"):
        raise CommandError(f'{file} has no steps. It must hold a list of them, or an object with "steps".')
    params, listed = held.get("params"), held.get("sensitive") or []
    if not isinstance(params, list | None) or not isinstance(listed, list):
        raise CommandError(f'In {file}, "params" and "sensitive" are lists. Give values as NAME=VALUE arguments.')
    marked = [one.get("name") for one in params or () if isinstance(one, dict) and one.get("sensitive")]
    kept = {name: held.get(name) for name in ("session", "version")}
    secret = [*marked, *listed, *(sensitive or ())]
    return {"steps": held["steps"], "description": held.get("description"), "sensitive": secret, **kept}


def _values(routine: Routine, pairs: Sequence[str]) -> dict[str, str | list[str]]:
    """Secrets are asked for, since other users and the shell's history can read arguments."""
    lists = {param.name for param in routine.params if param.is_list}
    values: dict[str, str | list[str]] = {**named_values([pair for pair in pairs if pair.split("=")[0] not in lists])}
    for name in lists:
        if items := [pair.partition("=")[2] for pair in pairs if pair.startswith(f"{name}=")]:
            values[name] = items
    for name in [param.name for param in routine.params if param.sensitive and param.name not in values]:
        if value := getpass.getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n"):
            values[name] = [value] if name in lists else value
    return values


def _follow(client: Cellwright, current: Run, call: Call) -> None:
    told = None
    while current.ended_at is None:
        if current.status == "waiting" and current.approval_id != told:
            told = current.approval_id
            print(f"Run {current.id} waits for a person to decide approval {told}.", file=sys.stderr, flush=True)
        time.sleep(_POLL_S)
        current = client.runs.get(current.id)
    call.show(current, render_run(current))
    sys.exit(current.status != "succeeded")


def _switch(schedule_id: str, call: Call, *, enabled: bool) -> None:
    with call.client() as client:
        changed = client.schedules.update(schedule_id, enabled=enabled)
    call.show(changed, _schedule_line(changed))


def _session(profile: str | None) -> dict[str, str] | None:
    return {"profile": profile} if profile else None


def _run_line(one: Run) -> str:
    shown = {name: value if isinstance(value, str) else jsonlib.dumps(value) for name, value in one.params.items()}
    params = " ".join(f"{name}={quoted(text, 40)}" for name, text in shown.items() if one.params[name] is not None)
    return f"{one.id}  {when(one.created_at)}  {status_of(one):9}  {params}"


def _schedule_line(one: Schedule) -> str:
    state = f"next {when(one.next_run_at)}" if one.enabled else one.disabled_reason or "paused"
    return f"{one.id}  {quoted(one.cron)} {one.timezone}  {state}"
