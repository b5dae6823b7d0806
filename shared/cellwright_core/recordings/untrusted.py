"""A node runs hostile pages, so each of its replies is read only up to a limit."""

from pydantic import BaseModel

from cellwright_core.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_wire.errors import ErrorCode

BAD_NODE_REPLY = ErrorCode("bad_node_reply", 502)


async def ask_node(
    plane: Plane, node: Node, method: str, path: str, body: BaseModel | None = None, *, max_bytes: int
) -> bytes:
    received = bytearray()
    async with plane.nodes.stream(node, method, path, body, auto_decompress=False) as reply:
        async for chunk in reply.content.iter_any():
            received += chunk
            if len(received) > max_bytes:
                raise BAD_NODE_REPLY(f"Node {node.id} sent more than it may.")
    return bytes(received)
