"""The commands that run and manage a server. Each is imported only when it runs, which keeps start-up quick."""

import re
import sys

from cyclopts import App, Parameter
from pydantic import ValidationError

from cellwright.cli.table import COMMANDS as BROWSING_COMMANDS
from cellwright.version import VERSION

SERVER_COMMANDS = {
    "Trust an agent with logins": {
        "credentials": ("trust:credentials", "List the vault's logins, add one, or delete one."),
        "approvals": ("trust:approvals", "List held actions, wait for one, or decide it."),
        "policy": ("trust:policy", "Print or change the workspace's policy."),
        "keys": ("trust:keys", "List, make and revoke API keys."),
    },
    "Remember and repeat": {
        "recording": ("recording:app", "List a session's steps, or save its pictures, archive or video."),
        "profiles": ("profiles:app", "List, import, export and delete saved logins."),
        "extensions": ("extensions:app", "List, upload and delete browser extensions."),
        "routines": ("routines:routines", "Save a session's actions as a routine, and run it."),
        "runs": ("routines:runs", "List the runs of routines, and show their results."),
        "schedules": ("routines:schedules", "Run routines on a schedule."),
    },
    "Run it": {
        "up": ("embedded.up:up", "Run all of Cellwright on this machine."),
        "setup": ("setup:setup", "Install the browser and the Redis that `up` needs."),
        "cell": ("cell:app", "Build the image that sealed cells run."),
    },
    "Operate it": {
        "admin": ("admin:app", "Workspaces, accounts and credentials."),
        "fleet": ("operations.fleet:app", "List, drain and remove render nodes."),
        "doctor": ("operations.doctor:doctor", "Check every part, and say what is wrong."),
        "backup": ("operations.backups:backup", "Write the database, the root keyring and a storage folder to a file."),
        "restore": ("operations.restores:restore", "Restore a backup, as a copy that is safe beside the original."),
        "go-live": ("operations.restores:go_live", "Make a restored copy the live system."),
        "end-drill": ("operations.restores:end_drill", "Delete what a restored copy wrote to storage."),
        "mark-restored": (
            "operations.restores:mark_restored",
            "Treat a database that another tool restored as a copy.",
        ),
        "move-to-postgres": ("operations.backups:move_to_postgres", "Move a SQLite installation to Postgres."),
    },
    "Run one part, set by CELLWRIGHT_* variables": {
        "api": ("parts:api", "Run a replica."),
        "node": ("parts:node", "Run a render node."),
        "jobs": ("parts:jobs", "Run a jobs worker."),
        "kms": ("parts:kms", "Run the key service."),
    },
}


def create_app() -> App:
    app = App(
        name="cellwright",
        version=VERSION,
        help="Self-hostable browsers for AI agents.",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for name, command in BROWSING_COMMANDS.items():  # Only for the list in --help. The client runs these itself.
        app.command(App(name=name, help=command.summary.partition(". ")[0].rstrip(".") + ".", group="Drive a browser"))
    for group, commands in SERVER_COMMANDS.items():
        for name, (target, summary) in commands.items():
            app.command(f"cellwright_cli.{target}", name=name, help=summary, group=group)
    return app


def manage() -> None:
    try:
        create_app()()
    except ValidationError as error:
        prefix = "CELLWRIGHT_" if error.title.endswith("Settings") else ""
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            print(f"cellwright: {prefix}{name.upper() if prefix else name}: {fault['msg']}", file=sys.stderr)
        sys.exit(2)
    except ValueError as error:
        if field := re.match(r'error parsing value for field "(\w+)"', str(error)):  # From pydantic-settings.
            sys.exit(f'cellwright: CELLWRIGHT_{field[1].upper()} must be JSON, such as ["one", "two"].')
        raise
