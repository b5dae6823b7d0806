"""The reference for the command line, from the client's table of commands and the server's."""

import inspect
from collections.abc import Iterator
from typing import Any

from cyclopts import App

from cellwright.cli.parser import Argument
from cellwright.cli.table import COMMANDS
from cellwright_cli.main import SERVER_COMMANDS, create_app
from manual.markdown import choices, page, prose, table

_ROOT = create_app()
_HEADINGS = ["Argument", "Default", "Meaning"]


def reference() -> str:
    blocks = ["## Drive a browser"]
    for name, command in COMMANDS.items():
        rows = map(_browsing_row, command.arguments)
        blocks += [f"### `cellwright {name}`", prose(command.summary), table(_HEADINGS, rows)]
    for group, commands in SERVER_COMMANDS.items():
        blocks.append(f"## {prose(group)}")
        for name, (_, summary) in commands.items():
            blocks += _server_command(f"cellwright {name}", _ROOT[name], summary)
    return page(blocks)


def _browsing_row(argument: Argument) -> list[str]:
    options = argument.options
    by_position = argument.goes_by_position
    return _row(
        [argument.names[0].upper()] if by_position else list(argument.names),
        required=by_position and options.get("nargs") not in ("?", "*"),
        default=options.get("default"),
        meaning=options.get("help"),
        values=options.get("choices"),
    )


def _server_command(name: str, app: App, summary: str = "") -> Iterator[str]:
    yield f"### `{name}`"
    explanation = (inspect.getdoc(app.default_command) or "") if app.default_command else ""
    explanation = explanation.partition("Parameters\n---")[0].strip()
    yield prose(explanation or summary)
    if app.default_command:
        arguments = app.assemble_argument_collection(default_parameter=_ROOT.default_parameter, parse_docstring=True)
        yield table(_HEADINGS, (_server_row(argument) for argument in arguments if argument.show))
    for child in app:
        if not child.startswith("-"):
            yield from _server_command(f"{name} {child}", app[child])


def _server_row(argument: Any) -> list[str]:
    field = argument.field_info
    return _row(
        [field.name.upper()] if field.is_positional else list(argument.names),
        required=bool(argument.required),
        default=None if field.default is field.empty else field.default,
        meaning=argument.parameter.help,
        values=argument.get_choices(),
    )


def _row(names: list[str], *, required: bool, default: object, meaning: str | None, values: Any) -> list[str]:
    if isinstance(default, tuple):
        default = " ".join(default) or None
    shown = "required" if required else "" if default is None or default is False else f"`{default}`"
    return [", ".join(f"`{name}`" for name in names), shown, f"{prose(meaning)} {choices(values) if values else ''}"]
