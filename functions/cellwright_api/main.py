"""Serves the replica on Granian."""

from granian.constants import HTTPModes, Interfaces, Loops
from granian.log import LogLevels
from granian.server import Server


def serve(host: str, port: int) -> None:
    Server(
        "cellwright_api.app:create_app",
        factory=True,
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        loop=Loops.uvloop,
        log_level=LogLevels.error,
        backlog=4096,
        # This caps open connections, idle keep-alives and event streams included.
        backpressure=16_384,
        # An open event stream would otherwise hold the process for ever.
        workers_kill_timeout=3,
    ).serve()
