"""Serves the replica on Granian."""

import asyncio
from typing import Any

from granian.constants import HTTPModes, Interfaces, Loops
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server import Server


def create_observed_app() -> Any:
    """Runs in Granian's worker, so that its supervisor need not import the app."""
    from cellwright_api.app import create_app
    from cellwright_api.web.body_deadline import BodyDeadline
    from cellwright_api.web.request_log import Observed
    from cellwright_api.web.settings import ApiSettings
    from cellwright_api.web.shutdown import close_sockets_first

    close_sockets_first(asyncio.get_event_loop())
    settings = ApiSettings()
    return Observed(BodyDeadline(create_app(settings), settings.body_timeout_s))


def serve(host: str, port: int) -> None:
    Server(
        "cellwright_api.main:create_observed_app",
        factory=True,
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=30_000),
        loop=Loops.uvloop,
        log_level=LogLevels.error,
        backlog=4096,
        # This caps open connections, idle keep-alives and event streams included.
        backpressure=16_384,
        # An open event stream would otherwise hold the process for ever.
        workers_kill_timeout=3,
    ).serve()
