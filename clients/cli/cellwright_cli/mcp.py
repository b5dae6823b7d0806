"""`cellwright mcp`: the MCP tools over stdio, as a client of any Cellwright server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from mcp.server.stdio import stdio_server

from cellwright import AsyncCellwright
from cellwright.mcp.files import LocalFiles
from cellwright.mcp.server import create_server
from cellwright.mcp.tools import Context


def mcp(*, allow_path: list[Path] | None = None) -> None:
    """Serve the MCP tools over stdio. Sessions that it opened are closed when its client leaves.

    Parameters
    ----------
    allow_path
        A folder that uploads may come from and downloads go to, besides the working and temporary ones. Repeatable.
    """
    asyncio.run(_serve(LocalFiles(allow_path or [])))


async def _serve(files: LocalFiles) -> None:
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
