"""Calls from the plane to nodes. A node that cannot be reached is a retryable `node_unavailable`."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import aiohttp
import structlog
from pydantic import BaseModel

from cellwright_core.infra.nodes.records import Node, node_bearer
from cellwright_plumbing.tokens import Signer
from cellwright_plumbing.transport import open_client, raise_problem, read_capped
from cellwright_wire.errors import AuthenticationError, UnavailableError
from cellwright_wire.sessions import NODE_UNAVAILABLE

log = structlog.get_logger()

MAX_REPLY_BYTES = 256 * 2**20


class NotDeliveredError(UnavailableError):
    """The request certainly did not reach the session."""

    def __init__(self, detail: str) -> None:
        super().__init__(NODE_UNAVAILABLE.name, detail, NODE_UNAVAILABLE.status, NODE_UNAVAILABLE.retry_after)


class NodeClient:
    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self._clients: dict[tuple[str, str, str | None], aiohttp.ClientSession] = {}

    async def call(
        self,
        node: Node,
        method: str,
        path: str,
        body: BaseModel | None = None,
        *,
        timeout_s: float = 120,
        max_bytes: int = MAX_REPLY_BYTES,
        **options: Any,
    ) -> bytes:
        """`options` are aiohttp's, such as `headers` and `params`."""
        timeout = aiohttp.ClientTimeout(total=timeout_s, sock_connect=3)
        async with self.stream(node, method, path, body, timeout=timeout, **options) as response:
            return await read_capped(response, max_bytes)

    @asynccontextmanager
    async def stream(
        self, node: Node, method: str, path: str, body: BaseModel | None = None, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if body is not None:
            options["data"] = body.model_dump_json().encode()
        with _reaching(node):
            # A node runs hostile pages, and must not be able to steer the plane elsewhere.
            async with self._client(node).request(method, path, allow_redirects=False, **options) as response:
                await raise_problem(response)
                yield response

    async def connect(
        self, node: Node, path: str, *, max_bytes: int, headers: dict[str, str]
    ) -> aiohttp.ClientWebSocketResponse:
        with _reaching(node):
            return await self._client(node).ws_connect(path, max_msg_size=max_bytes, headers=headers)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    def _client(self, node: Node) -> aiohttp.ClientSession:
        key = (node.id, node.endpoint, node.fingerprint)
        if key not in self._clients:
            self._clients[key] = open_client(node.endpoint, node_bearer(self._signer, node.id), node.fingerprint)
        return self._clients[key]


@contextmanager
def _reaching(node: Node) -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, TimeoutError, AuthenticationError) as error:
        log.warning("node unavailable", node=node.id, error=f"{type(error).__name__}: {error}")
        unsent = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
        kind = NotDeliveredError if unsent else NODE_UNAVAILABLE
        raise kind("The node that runs this browser is not answering. Try again shortly.") from None
