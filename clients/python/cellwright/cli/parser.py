"""Reads a browsing command's arguments."""

from __future__ import annotations

import argparse
from functools import partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# With no width of its own it would import shutil, to ask the terminal's.
_Formatter = partial(argparse.HelpFormatter, width=100)


class Argument:
    """Takes what `argparse` does. One that goes by position may also be given by name, as in `--where e3`."""

    def __init__(self, *names: str, any_text: bool = False, **options: Any) -> None:
        """With `any_text`, its value may begin with a hyphen."""
        self.names = names
        self.any_text = any_text
        self.options = options

    @property
    def goes_by_position(self) -> bool:
        return not self.names[0].startswith("-")

    @property
    def flags(self) -> Sequence[str]:
        return [f"--{self.names[0].replace('_', '-')}"] if self.goes_by_position else self.names


class Command:
    def __init__(self, summary: str, function: str, *arguments: Argument, **given: object) -> None:
        """`function` is MODULE:NAME, and is called with the arguments and with `given`."""
        self.summary = summary
        self.function = function
        self.arguments = arguments
        self.given = given

    def parse(self, name: str, words: Sequence[str]) -> dict[str, Any]:
        """Argparse would take any word that begins with a hyphen for an option, so the options are picked out first."""
        parser = argparse.ArgumentParser(f"cellwright {name}", description=self.summary, formatter_class=_Formatter)
        by_flag = {flag: argument for argument in self.arguments for flag in argument.flags}
        takes_any_text = any(argument.any_text for argument in self.arguments)
        values: list[str] = []
        options, named, rest = [], set(), iter(words)
        for word in rest:
            flag, equals, _ = word.partition("=")
            if word == "--":
                values += rest
            elif argument := by_flag.get(flag):
                named.add(argument)
                complete = equals or argument.options.get("action") in ("store_true", "store_false")
                options.append(word if complete or (value := next(rest, None)) is None else f"{word}={value}")
            elif word in ("-h", "--help") or (word.startswith("-") and not takes_any_text and not _is_value(word)):
                options.append(word)
            else:
                values.append(word)
        for argument in self.arguments:
            if argument.goes_by_position and argument in named:
                by_name = (
                    {"action": "append", "nargs": None} if argument.options.get("nargs") == "*" else {"nargs": None}
                )
                parser.add_argument(*argument.flags, **argument.options | by_name)
            else:
                parser.add_argument(*argument.names, **argument.options)
        return vars(parser.parse_args([*options, "--", *values] if values else options))


def _is_value(word: str) -> bool:
    """A negative number, or the lone hyphen that means standard input."""
    return word == "-" or word[1] in "0123456789."
