"""`cellwright mcp`: the MCP tools over stdio, as a client of any Cellwright server.

Its sessions outlive it, since some clients start it anew for every call.
"""

import asyncio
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
    client = cache(AsyncCellwright)
    server = create_server(lambda _call: Context(client(), files), local=True)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
