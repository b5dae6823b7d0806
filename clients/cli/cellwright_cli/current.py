"""Which session a command is about: --session, then CELLWRIGHT_SESSION, then the last one opened from this folder."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import platformdirs
from cyclopts import Parameter
from pydantic import BaseModel

from cellwright import Cellwright, Session
from cellwright_cli.failure import CommandError
from cellwright_cli.terminal import printable
from cellwright_wire.private_files import write_private


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    session: Annotated[str | None, Parameter(alias="-s")] = None
    """Default: CELLWRIGHT_SESSION, or the session last opened from this folder or one above it."""
    json: bool = False
    """Print the API's reply as JSON."""

    def handle(self) -> Session:
        session_id = self.session_id()
        return Cellwright().sessions.attach(session_id)

    def session_id(self) -> str:
        notes = (_note(folder) for folder in (Path.cwd(), *Path.cwd().parents))
        remembered = next((note.read_text() for note in notes if note.exists()), None)
        session_id = self.session or os.environ.get("CELLWRIGHT_SESSION") or remembered
        if not session_id:
            raise CommandError("No session was opened from this folder. Run `cellwright open URL`, or pass --session.")
        return session_id.strip()

    def show(self, reply: BaseModel, text: str) -> None:
        print(reply.model_dump_json() if self.json else printable(text))


DEFAULTS = Common()


def remember(session_id: str) -> None:
    """By folder, so that agents at work in different projects do not drive each other's browsers."""
    write_private(_note(Path.cwd()), session_id.encode())


def _note(folder: Path) -> Path:
    return platformdirs.user_state_path("cellwright") / "sessions" / hashlib.sha256(bytes(folder)).hexdigest()[:32]
