"""Every tool, its definition, and the one way to run it. MCP and the SDKs' ready tools both come from here."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from cellwright._async.transport import build
from cellwright.mcp.arguments import read_arguments
from cellwright.mcp.crawl import Crawl
from cellwright.mcp.help import AskPerson
from cellwright.mcp.routines import Fork, Routines
from cellwright.mcp.schemas import compact_schema, strict_schema
from cellwright.mcp.tools import Context, Failure, Reply, Tool, tools_for
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.tools import ToolDefinition


def catalog(*, local: bool) -> dict[str, type[Tool]]:
    """The `local` tools run beside their user's files."""
    offered: list[type[Tool]] = [*tools_for(local=local), Crawl, Routines, Fork, AskPerson]
    return {tool.name: tool for tool in offered}


def definitions(*, local: bool) -> list[ToolDefinition]:
    return list(map(_define, catalog(local=local).values()))


async def run_tool(
    name: str, arguments: Mapping[str, Any] | str | None, connect: Callable[[], Context], *, local: bool
) -> Reply:
    """A failure is a reply too, since it is the model that must deal with it."""
    tools = catalog(local=local)
    try:
        if name not in tools:
            raise NOT_FOUND(f"There is no such tool. Use one of: {', '.join(tools)}.")
        return await build(tools[name], read_arguments(arguments, _schema(tools[name]))).run(connect())
    except (CellwrightError, OSError) as error:
        return [Failure(error)]


_schema = cache(compact_schema)


@cache
def _define(tool: type[Tool]) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name,
        description=" ".join((tool.__doc__ or "").split()),
        parameters=_schema(tool),
        strict_parameters=strict_schema(tool),
        read_only=tool.read_only,
    )
