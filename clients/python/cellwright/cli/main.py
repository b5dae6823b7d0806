"""The command's entry point. Subcommands that run or manage a server exist only where the server is installed."""

import gc
import io
import os
import sys
from importlib import import_module

from cellwright.cli.failure import CommandError
from cellwright.cli.table import COMMANDS
from cellwright.cli.terminal import printable
from cellwright_wire.errors import CellwrightError


def main() -> None:
    # Most objects come from imports and never die, so looking for garbage often, or at exit, only costs time.
    gc.set_threshold(10_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Pages are in every script, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    name, *words = sys.argv[1:] or ["--help"]
    try:
        status = (_browse if name in COMMANDS else _manage)(name, words)
        sys.stdout.flush()
        sys.exit(status)
    except BrokenPipeError:  # Its reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
    except (CommandError, CellwrightError, OSError) as error:
        if isinstance(error, CellwrightError) and "--json" in words:
            print(error.problem_json())
        sys.exit(printable(f"cellwright: {error}"))
    finally:
        gc.freeze()


def _browse(name: str, words: list[str]) -> int | None:
    command = COMMANDS[name]
    arguments = command.parse(name, words)
    module, _, function = command.function.partition(":")
    status: int | None = getattr(import_module(f"cellwright.cli.{module}"), function)(**arguments, **command.given)
    return status


def _manage(name: str, _words: list[str]) -> int | None:
    from importlib.util import find_spec

    from cellwright.version import VERSION

    if find_spec("cellwright_cli"):
        import_module("cellwright_cli.main").manage()
    elif name == "--version":
        print(VERSION)
    elif name in ("-h", "--help"):
        print(
            "Usage: cellwright COMMAND\n", *(f"  {n:16} {command.summary}" for n, command in COMMANDS.items()), sep="\n"
        )
    else:
        raise CommandError(
            f"The client has no command {name!r}. `cellwright --help` lists those that it has. The commands that run "
            "or manage a server come with the whole of Cellwright: run `pip install .` at the root of its repository."
        )
    return 0
