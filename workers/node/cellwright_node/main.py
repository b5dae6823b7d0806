"""Runs a node until it is told to stop. Its sessions go on running, for its next start to adopt."""

import asyncio
import fcntl
import importlib
import pkgutil
import resource
from contextlib import AsyncExitStack

from aiohttp import web

from cellwright_node.browsers.runtimes.base import RuntimeUnusableError
from cellwright_node.browsers.runtimes.choice import make_runtime
from cellwright_node.server import routes
from cellwright_node.server.heartbeat import Heartbeats
from cellwright_node.server.host import Host
from cellwright_node.server.routes.context import HEARTBEATS, HOST
from cellwright_node.server.settings import NodeSettings
from cellwright_plumbing.addresses import local_ports
from cellwright_plumbing.logs import configure_logs
from cellwright_plumbing.transport import guard, listening, require_private, stop_signal

_MAX_BODY_BYTES = 128 * 2**20


def create_app(host: Host, heartbeats: Heartbeats) -> web.Application:
    app = web.Application(middlewares=[guard(host.settings.credential.bearer)], client_max_size=_MAX_BODY_BYTES)
    app[HOST], app[HEARTBEATS] = host, heartbeats
    for module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        app.add_routes(getattr(importlib.import_module(module.name), "routes", []))
    return app


async def serve(settings: NodeSettings) -> None:
    configure_logs("node", settings.log_level)
    stop = stop_signal()
    listen = settings.node_listen or settings.binding.endpoint
    for url in (listen, *settings.plane_urls):
        require_private(url, allow_insecure=settings.allow_insecure_transport)
    settings.closed_ports.extend(local_ports([listen, *settings.plane_urls]))
    # Every connection of every page takes two descriptors here.
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    wanted = 10_240 if hard_limit == resource.RLIM_INFINITY else hard_limit
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard_limit))

    async with AsyncExitStack() as stack:
        settings.node_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            fcntl.flock(stack.enter_context((settings.node_dir / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeUnusableError(f"Another node is using {settings.node_dir}.") from None
        runtime = make_runtime(settings.binding.mode, settings)
        await runtime.prepare()
        full_runtime = make_runtime(settings.binding.mode, settings, "full")
        await full_runtime.prepare()
        host = Host(settings, runtime, full_runtime)
        host.draining = settings.drain_file.exists()
        stack.push_async_callback(host.close)
        await host.start()
        heartbeats = Heartbeats(host)
        await stack.enter_async_context(
            listening(create_app(host, heartbeats), listen, settings.tls_cert, settings.tls_key)
        )
        beating, stopping = asyncio.create_task(heartbeats.run()), asyncio.create_task(stop.wait())
        stack.callback(beating.cancel)
        done, _ = await asyncio.wait([beating, stopping], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)
