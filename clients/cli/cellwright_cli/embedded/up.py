"""`cellwright up`: the whole system on one machine."""

import asyncio
import json as jsonlib
import shutil
import socket
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated, get_args

import uvloop
from cyclopts import Parameter, validators

from cellwright.cli.failure import CommandError
from cellwright.config import Local, load_local
from cellwright_cli.embedded.client_settings import save_local
from cellwright_cli.embedded.first_run import ensure_workspace
from cellwright_cli.embedded.home import Home
from cellwright_cli.embedded.runtime import RuntimeName, default_runtime, local_settings, unsealed_notice
from cellwright_cli.embedded.settings import settings_from
from cellwright_cli.embedded.stack import Shape, Stack
from cellwright_cli.embedded.welcome import print_welcome
from cellwright_cli.setup import missing_programs
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import Plane, open_plane
from cellwright_core.workflows.sessions.close import end_sessions_on
from cellwright_node.browsers.runtimes.base import Folders
from cellwright_node.browsers.runtimes.choice import make_runtime
from cellwright_node.server.settings import NodeSettings
from cellwright_plumbing.addresses import AllowedTarget
from cellwright_plumbing.background import Background, log_failure
from cellwright_plumbing.logs import configure_logs
from cellwright_plumbing.transport import stop_signal
from cellwright_wire.extensions import BrowserKind
from cellwright_wire.private_files import write_private

_CLOSE_SESSIONS_S = 30


def up(
    *,
    data_dir: Path | None = None,
    port: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=65_500))] = 8700,
    runtime: RuntimeName | None = None,
    replicas: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=32))] = 1,
    warm: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 2,
    capacity: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    allow_egress: list[str] | None = None,
    trust_cdp: Annotated[bool, Parameter(env_var="CELLWRIGHT_TRUST_CDP")] = False,
    headful: bool = False,
    unsealed: bool = False,
    json: bool = False,
) -> None:
    """Run all of Cellwright on this machine, on loopback, until Ctrl-C.

    Parameters
    ----------
    data_dir
        Where the database, the keys and the recordings are kept. Default: the user's data folder.
    port
        The first replica's port. Further replicas take the next ones.
    runtime
        Default: docker if its cells work here, or else process, which seals browsers with bubblewrap.
    replicas
        How many API replicas to run.
    warm
        How many browsers to keep started ahead, at the least.
    capacity
        The most sessions at once. Four shared ones count as one. Default: what the machine's CPU and memory allow.
    allow_egress
        A private HOST[:PORT] or network that pages and webhooks may reach, such as localhost. Repeatable.
    trust_cdp
        Give raw CDP although browsers are not sealed. Any key that has it can then read this machine's files.
    headful
        Show the browsers on this display. They are then not sealed.
    unsealed
        Run browsers with no sandbox around them, on a host that cannot make one.
    json
        Print one line of JSON when ready, in place of the welcome.
    """
    if (headful or unsealed) and runtime == "docker":
        raise CommandError("A cell is always sealed, and has no display. Use --runtime process.")
    configure_logs("up", "warning")
    browsers = local_settings(headful=headful, unsealed=unsealed)
    runtime = runtime or default_runtime(browsers)
    shape = Shape(port, runtime, replicas, warm, capacity, allow_egress or [], trust_cdp, browsers)
    home = Home(data_dir)
    with home.locked():
        _check(shape)
        if not shape.sealed:
            print(unsealed_notice(browsers, trust_cdp=trust_cdp), file=sys.stderr)
        uvloop.run(_run(home, shape, as_json=json))


def _check(shape: Shape) -> None:
    if missing := missing_programs(shape.browsers if shape.runtime == "process" else None):
        command = "cellwright setup --headful" if shape.browsers.headful else "cellwright setup"
        raise CommandError(f"This machine has no {' and no '.join(missing)}. Run `{command}`.")
    for target in shape.allow_egress:
        try:
            AllowedTarget.parse(target)
        except ValueError as error:
            raise CommandError(f"--allow-egress {target}: {error}. Give HOST, HOST:PORT or a network.") from None
    for port in shape.ports:
        try:  # Granian would share a busy port without a word.
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise CommandError(f"Port {port} cannot be used ({error.strerror}). Pass another --port.") from None


async def _run(home: Home, shape: Shape, *, as_json: bool) -> None:
    stop, stack = stop_signal(), Stack(home, shape)

    def describe() -> str:
        """Also kept in `up.json`, with the pids of restarted children."""
        line = jsonlib.dumps(
            {
                "url": shape.urls[0],
                "replicas": shape.urls,
                "api_key": home.saved.api_key,
                "admin_key": home.saved.admin_key,
                "redis_url": stack.plane_environment["CELLWRIGHT_REDIS_URL"],
                "runtime": shape.runtime,
                "sealed": shape.sealed,
                "pids": {name: child.pid for name, child in stack.children.items()},
            }
        )
        write_private(home.folder / "up.json", line.encode())
        return line

    async with AsyncExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, home.sockets, ignore_errors=True)
        cleanup.callback((home.folder / "up.json").unlink, missing_ok=True)
        cleanup.push_async_callback(_remove_browsers, stack)
        cleanup.push_async_callback(stack.stop)
        stack.start()
        ready, stopped = asyncio.create_task(stack.until_ready()), asyncio.create_task(stop.wait())
        await asyncio.wait([ready, stopped], return_when=asyncio.FIRST_COMPLETED)
        if not ready.done():
            ready.cancel()
            return
        await ready

        plane = await cleanup.enter_async_context(open_plane(settings_from(PlaneSettings, stack.plane_environment)))
        await plane.db.write(ensure_workspace, home.saved)
        home.save()
        if not (plane.restore and load_local()):  # A restore drill must not take over this machine's clients.
            save_local(Local(shape.urls[0], home.saved.api_key or "", str(home.folder)))
        watchers = Background()
        cleanup.push_async_callback(watchers.close)
        for child in stack.children.values():
            watchers.spawn(child.keep_alive(describe))
        line = describe()
        if as_json:
            print(line, flush=True)
        else:
            await print_welcome(plane, home, shape)
        await stopped
        await _close_sessions(plane, stack)


async def _close_sessions(plane: Plane, stack: Stack) -> None:
    """In the usual way, while every part still runs, so that profiles are saved and sessions can sleep."""
    try:
        async with asyncio.timeout(_CLOSE_SESSIONS_S):
            await end_sessions_on(plane, stack.credential.binding.id)
    except Exception as error:
        log_failure("closing sessions", error)


async def _remove_browsers(stack: Stack) -> None:
    """A node leaves its browsers running when it stops, so that it can adopt them. Nothing must be left now."""
    settings = settings_from(NodeSettings, stack.node_environment)
    for kind in get_args(BrowserKind):
        if Folders(settings, kind).list():
            runtime = make_runtime(settings.binding.mode, settings, kind)
            with suppress(OSError):
                await runtime.prepare()
            await asyncio.gather(*map(runtime.stop, await runtime.list()))
