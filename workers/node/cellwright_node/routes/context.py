"""What a request to the node is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from cellwright_node.heartbeat import Heartbeats
from cellwright_node.host import Host
from cellwright_node.session import Session

HOST = web.AppKey("host", Host)
HEARTBEATS = web.AppKey("heartbeats", Heartbeats)


def session_of(request: web.Request) -> Session:
    """The session in the path, in whatever state."""
    return request.app[HOST].get(request.match_info["id"])


@contextmanager
def serving(request: web.Request) -> Iterator[Session]:
    """The session in the path, which must be running, and which counts this request as activity."""
    session = session_of(request)
    with session.in_use():
        yield session
