"""The commands' part in a hand-off: waiting for a person to hand back, and asking one for help."""

import sys
from typing import Any

from cellwright import Cellwright
from cellwright._sync.handoffs import send_batch
from cellwright.cli.current import current_session
from cellwright.cli.terminal import printable
from cellwright.help_text import render_help
from cellwright_wire.results import Step


def finish_batch(path: str, batch: dict[str, Any], reply: str) -> tuple[str, Step]:
    """`reply` is the step that met a person in control."""
    print("A person has taken over this browser. Waiting until they hand it back.", file=sys.stderr, flush=True)
    step = send_batch(Cellwright().transport, path, batch, first=Step.model_validate_json(reply))
    return step.model_dump_json(), step


def ask(*, message: str, expires_in_s: int | None, session: str | None, json: bool) -> int:
    request = Cellwright().sessions.attach(current_session(session)).ask_for_help(message, expires_in_s=expires_in_s)
    print(request.model_dump_json() if json else printable(render_help(request)))
    return 0 if request.status == "done" else 1
