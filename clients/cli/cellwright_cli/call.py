"""What the commands that manage a workspace share: whose key they call with, and how they print."""

import json as jsonlib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from cyclopts import Parameter
from pydantic import BaseModel

from cellwright import AuthenticationError, Cellwright, ForbiddenError
from cellwright.cli.failure import CommandError
from cellwright.cli.terminal import printable
from cellwright.config import given_url, load_local
from cellwright_cli.embedded.home import Home
from cellwright_wire.errors import FORBIDDEN, UNAUTHORIZED

M = TypeVar("M", bound=BaseModel)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Call:
    admin: bool = False
    """Use the admin's key of the server that `cellwright up` runs here. It is for people, not for agents."""
    json: bool = False
    """Print the API's reply as JSON."""

    @contextmanager
    def client(self) -> Iterator[Cellwright]:
        with _as_admin() if self.admin else Cellwright() as client:
            try:
                yield client
            except ForbiddenError as error:
                local = load_local()
                # Said only at a terminal: an agent that reads it would take it for its next step.
                if "scope" in error.detail and sys.stderr.isatty() and local and local.is_at(client.transport.url):
                    raise FORBIDDEN(f"{error.detail} On this machine, add --admin.") from None
                raise
            except AuthenticationError as error:
                if not self.admin:
                    raise
                raise UNAUTHORIZED(
                    f"{error.detail} For a new admin's key, run `cellwright admin restore-access admin-key`."
                ) from None

    def show(self, reply: BaseModel, text: str) -> None:
        print(reply.model_dump_json() if self.json else printable(text))

    def show_all(self, replies: Iterable[M], line: Callable[[M], str], empty: str) -> None:
        if self.json:
            print(jsonlib.dumps({"data": [reply.model_dump(mode="json") for reply in replies]}, ensure_ascii=False))
            return
        shown = False
        for reply in replies:
            shown = True
            print(printable(line(reply)).rstrip())
        if not shown:
            print(empty, file=sys.stderr)


PLAIN = Call()


def when(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"


def _as_admin() -> Cellwright:
    local = load_local()
    if local is None or not local.is_at(given_url() or local.url):
        raise CommandError("--admin is for the server that `cellwright up` runs here. Set CELLWRIGHT_API_KEY instead.")
    return Cellwright(local.url, Home.existing(Path(local.data_dir)).saved.admin_key)
