"""Which session a command is about: --session, then CELLWRIGHT_SESSION, then the last one opened from this folder."""

import hashlib
import os

from cellwright.cli.failure import CommandError
from cellwright.folders import state_folder


def current_session(given: str | None) -> str:
    session_id = given or os.environ.get("CELLWRIGHT_SESSION") or _remembered(os.getcwd())
    if not session_id:
        raise CommandError("No session was opened from this folder. Run `cellwright open URL`, or pass --session.")
    return session_id.strip()


def note_for(folder: str) -> str:
    """There is one for each folder, so that agents at work in different projects do not drive each other's browsers."""
    return os.path.join(state_folder(), "sessions", hashlib.sha256(os.fsencode(folder)).hexdigest()[:32])


def _remembered(folder: str) -> str | None:
    if os.path.exists(note_for(folder)):
        with open(note_for(folder)) as note:
            return note.read()
    parent = os.path.dirname(folder)
    return None if parent == folder else _remembered(parent)
