"""`cellwright recording`: what a session did, while it runs and after it has closed."""

import json as jsonlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cyclopts import App

from cellwright import Cellwright
from cellwright.cli.failure import CommandError
from cellwright.text import quoted
from cellwright_cli.call import Call
from cellwright_cli.session_option import DEFAULTS, Common
from cellwright_wire.actions import details_of
from cellwright_wire.recordings import RecordedStep

app = App(name="recording", help="A session's steps, their pictures, and its archive or video.")


@app.default
@app.command
def steps(*, common: Common = DEFAULTS) -> None:
    """List the steps. `cellwright fork` takes a step's number."""
    recorded = Cellwright().recordings.steps(common.session_id())
    Call(json=common.json).show_all(recorded, _step_line, "This session has taken no steps.")


@app.command
def picture(seq: int, path: Path | None = None, *, common: Common = DEFAULTS) -> None:
    """Save a JPEG of the page after a step."""
    recordings = Cellwright().recordings
    step = next((step for step in recordings.steps(common.session_id()) if step.seq == seq), None)
    if step is None:
        raise CommandError(f"There is no step {seq}. `cellwright recording` lists them.")
    path = path or Path(f"step-{seq}.jpg")
    path.write_bytes(recordings.picture(step))
    _saved(path, common)


@app.command
def save(path: Path = Path("recording.tar.gz"), *, common: Common = DEFAULTS) -> None:
    """Save a closed session's archive, or its video if the path ends in .mp4."""
    recordings, session_id = Cellwright().recordings, common.session_id()
    if recordings.status(session_id).status == "recording":
        raise CommandError("The session is still running. Close it first, with `cellwright close`.")
    fetch = recordings.video if path.suffix.lower() == ".mp4" else recordings.download
    _saved(fetch(session_id, path), common)


def describe(action: Mapping[str, Any], target: Mapping[str, Any] | None) -> str:
    """An action on one line, as in: fill textbox "Name" "Ada"."""
    words = [str(action.get("type"))]
    if target and target.get("role"):
        words += [str(target["role"]), quoted(str(target.get("name") or ""), 80)]
    elif action.get("selector"):
        words.append(quoted(action["selector"], 80))
    details = details_of(action)
    return " ".join([*words, *(quoted(", ".join(one) if isinstance(one, list) else str(one), 120) for one in details)])


def _step_line(step: RecordedStep) -> str:
    failure = f"  ({step.error.code})" if step.error else ""
    return f"{step.seq:>3}  {step.time.astimezone():%H:%M:%S}  {describe(step.action, step.target)}{failure}"


def _saved(path: Path, common: Common) -> None:
    print(jsonlib.dumps({"path": str(path), "size": path.stat().st_size}) if common.json else path)
