"""What a request to the node is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from cellwright_node.server.heartbeat import Heartbeats
from cellwright_node.server.host import Host
from cellwright_node.session.lifecycle import Session
from cellwright_node.session.services import Services
from cellwright_protocol.nodes import PLACEMENT_HEADER, UNKNOWN_SESSION

HOST = web.AppKey("host", Host)
HEARTBEATS = web.AppKey("heartbeats", Heartbeats)


def session_of(request: web.Request) -> Session:
    """The session in the path, in whatever state."""
    session = request.app[HOST].get(request.match_info["id"])
    if request.headers.get(PLACEMENT_HEADER) not in (None, str(session.spec.placement)):
        raise UNKNOWN_SESSION("This node has another placement of this session.")
    return session


@contextmanager
def serving(request: web.Request) -> Iterator[Services]:
    """The parts of the session in the path, which must be running, and which counts this request as activity."""
    with session_of(request).in_use() as services:
        yield services
