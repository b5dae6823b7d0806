"""The command's table of contents. Each entry is imported only when it runs, which keeps start-up quick."""

import atexit
import gc
import io
import os
import re
import sys

from cyclopts import App, Parameter
from pydantic import ValidationError

from cellwright_cli.failure import CommandError
from cellwright_cli.terminal import printable
from cellwright_wire.errors import CellwrightError

_COMMANDS = {
    "Drive a browser": {
        "open": ("browse:open_page", "Start a session at a URL, and print its snapshot."),
        "goto": ("browse:goto", "Go to a URL."),
        "back": ("browse:back", "Go back a page."),
        "snapshot": ("browse:snapshot", "Print the page as roles, names and refs."),
        "click": ("browse:click", "Click a ref or a selector."),
        "fill": ("browse:fill", "Replace what a field holds."),
        "fill-credential": ("browse:fill_credential", "Fill in a value from the vault."),
        "check": ("browse:check", "Tick a box, or clear it with --off."),
        "press": ("browse:press", "Press a key, such as Enter or Control+a."),
        "select": ("browse:select", "Choose options in a select."),
        "scroll": ("browse:scroll", "Scroll the page, or a pane."),
        "upload": ("browse:upload", "Give local files to a file input."),
        "wait": ("browse:wait", "Wait for text, an element, a URL or a download."),
        "evaluate": ("browse:evaluate", "Run JavaScript in the page, and print its result as JSON."),
        "act": ("browse:act", "Run any actions, given as JSON."),
        "content": ("browse:content", "Print the page as Markdown, text or HTML."),
        "screenshot": ("browse:screenshot", "Save a picture of the page."),
        "download": ("browse:download", "List the session's files, or save one."),
        "list": ("browse:list_sessions", "List sessions."),
        "sessions": ("browse:list_sessions", "The same as `list`."),
        "close": ("browse:close", "End a session."),
        "scrape": ("scrape:scrape", "Turn one URL, or thousands, into Markdown and more."),
        "mcp": ("mcp:mcp", "Serve the MCP tools over stdio."),
    },
    "Trust an agent with logins": {
        "credentials": ("trust:credentials", "List the vault's logins, add one, or delete one."),
        "approvals": ("trust:approvals", "List held actions, wait for one, or decide it."),
        "policy": ("trust:policy", "Print or change the workspace's policy."),
        "keys": ("trust:keys", "List, make and revoke API keys."),
    },
    "Remember and repeat": {
        "recording": ("recording:app", "List a session's steps, or save its pictures, archive or video."),
        "fork": ("browse:fork", "Start a session from a step of another."),
        "profiles": ("profiles:app", "List, import, export and delete saved logins."),
        "routines": ("routines:routines", "Keep a session's actions, and run them again."),
        "runs": ("routines:runs", "See how the runs of routines went."),
        "schedules": ("routines:schedules", "Run routines by the clock."),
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


def main() -> None:
    # Most objects come from imports and never die, so looking for garbage often, or at exit, only costs time.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Pages are in every script, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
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
    except BrokenPipeError:  # Its reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
    except (CommandError, CellwrightError, OSError) as error:
        if isinstance(error, CellwrightError) and "--json" in sys.argv:
            print(error.problem().model_dump_json())
        sys.exit(printable(f"cellwright: {error}"))
