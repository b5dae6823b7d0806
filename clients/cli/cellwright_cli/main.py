"""The command's table of contents. Each entry is imported only when it runs, which keeps start-up quick."""

import sys

from cyclopts import App, Parameter
from pydantic import ValidationError

from cellwright_cli.failure import CommandError
from cellwright_wire.errors import CellwrightError

_COMMANDS = {
    "Run it": {
        "up": ("embedded.up:up", "Run all of Cellwright on this machine."),
        "setup": ("setup:setup", "Install the browser and the Redis that `up` needs."),
        "cell": ("cell:app", "Build the image that sealed cells run."),
        "admin": ("admin:app", "The operator's commands."),
    },
    "Run one part, set by CELLWRIGHT_* variables": {
        "api": ("parts:api", "Run a replica."),
        "node": ("parts:node", "Run a render node."),
        "jobs": ("parts:jobs", "Run a jobs worker."),
        "kms": ("parts:kms", "Run the key service."),
    },
}


def main() -> None:
    app = App(
        name="cellwright",
        help="Self-hostable browsers for AI agents.",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for group, commands in _COMMANDS.items():
        for name, (target, summary) in commands.items():
            app.command(f"cellwright_cli.{target}", name=name, help=summary, group=group)
    try:
        app()
    except ValidationError as error:
        prefix = "CELLWRIGHT_" if error.title.endswith("Settings") else ""
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            print(f"cellwright: {prefix}{name.upper() if prefix else name}: {fault['msg']}", file=sys.stderr)
        sys.exit(2)
    except (CommandError, CellwrightError) as error:
        sys.exit(f"cellwright: {error}")
