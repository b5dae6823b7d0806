"""What `cellwright up` prints once it is ready."""

import json
import os
import shlex
import sys
from pathlib import Path

from cellwright_cli.embedded.first_run import notices
from cellwright_cli.embedded.home import Home
from cellwright_cli.embedded.stack import Shape
from cellwright_core.domains.accounts.links import link_url
from cellwright_core.plane import Plane
from cellwright_core.workflows.accounts.operators import LOCAL_OWNER, local_role, sign_in_link

_SIGN_IN = "Sign in to the console (the link works once, and `cellwright admin sign-in-link` prints another):"
_RUNTIMES = {
    "docker": "docker: each browser in a sealed cell",
    "process": "process: each browser sealed by bubblewrap",
}
_UNSEALED = "process: browsers are not sealed, as the notice above says"


def mcp_snippet(command: str) -> str:
    server: dict[str, object] = {"command": command, "args": ["mcp"]}
    if folder := os.environ.get("XDG_CONFIG_HOME"):  # Clients start a server with little more than HOME and PATH.
        server["env"] = {"XDG_CONFIG_HOME": folder}
    return json.dumps({"mcpServers": {"cellwright": server}})


async def print_welcome(plane: Plane, home: Home, shape: Shape) -> None:
    command = str(Path(sys.executable).with_name("cellwright"))
    private = ", ".join(shape.allow_egress) or "none. To test your own app, pass --allow-egress localhost"
    ways_in = await plane.db.read(notices, home.saved)
    if await plane.db.read(local_role, home.saved.workspace_id or ""):
        link = link_url(plane.signer, plane.settings, await plane.db.write(sign_in_link, LOCAL_OWNER))
        ways_in.append(f"{_SIGN_IN}\n\n  {link}")
    access = "\n\n".join(ways_in)
    print(
        f"""
Cellwright is up at {", ".join(shape.urls)}

  Runtime        {_RUNTIMES[shape.runtime] if shape.sealed else _UNSEALED}
  Private hosts  {private}
  Data and keys  {home.folder}

{access}

Open a page (the CLI and the SDK find this server by themselves):

  {shlex.quote(command)} open https://example.com

Give it to an MCP client:

  {mcp_snippet(command)}

These have an agent's key. Add --admin to a command that stores a login or decides an approval.
docs/start/tutorial.md goes from here to a scheduled routine.

Ctrl-C stops everything.""",
        flush=True,
    )
