"""`cellwright mcp`: the MCP tools over stdio, as a client of any Cellwright server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from cellwright import AsyncCellwright
from cellwright.cli.failure import CommandError
from cellwright.mcp.files import LocalFiles
from cellwright.mcp.tools import Context


def mcp(*, allow_path: list[str] | None) -> None:
    if not (find_spec("mcp") and find_spec("PIL")):
        raise CommandError('The MCP server is an extra. Install the client again, as "./clients/python[mcp]".')
    asyncio.run(_serve(LocalFiles([*map(Path, allow_path or [])])))


async def _serve(files: LocalFiles) -> None:
    from mcp.server.stdio import stdio_server

    from cellwright.mcp.server import create_server

    # Made at the first call, so that a missing key is told to the model, and `up` may be started later.
    context = cache(lambda: Context(AsyncCellwright(), files))

    @asynccontextmanager
    async def connect(_call: object) -> AsyncIterator[Context]:
        yield context()

    server = create_server(connect, local=True)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
    if context.cache_info().currsize:
        sessions = context().client.sessions
        await asyncio.gather(*(sessions.attach(id).close() for id in context().opened), return_exceptions=True)
