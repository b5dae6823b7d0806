"""`cellwright profiles`."""

import json as jsonlib
from pathlib import Path

from cyclopts import App

from cellwright.text import quoted
from cellwright_cli.call import PLAIN, Call, when
from cellwright_wire.profiles import Profile

app = App(name="profiles", help="Saved logins. `cellwright open --profile NAME` makes one, and uses it.")


@app.default
@app.command(name="list")
def list_profiles(*, call: Call = PLAIN) -> None:
    """List the profiles, with the sites that each has state for."""
    with call.client() as client:
        call.show_all(client.profiles.list(), _line, "There are no profiles.")


@app.command(name="import")
def import_state(name: str, path: Path, *, merge: bool = False, call: Call = PLAIN) -> None:
    """Make or replace a profile from a storage_state, cookies.txt or JSON cookie file. --merge keeps what it lacks."""
    with call.client() as client:
        profile = client.profiles.import_state(name, path, merge=merge)
    call.show(profile, "\n".join([_line(profile), *(f"Left out: {part}" for part in profile.left_out)]))


@app.command
def export(name: str, path: Path, *, call: Call = PLAIN) -> None:
    """Write a profile's logins, unsealed, as a Playwright storage_state file. It needs an admin's key."""
    with call.client() as client:
        client.profiles.export_state(name, path)
    print(jsonlib.dumps({"path": str(path)}) if call.json else path)


@app.command
def delete(name: str, *, call: Call = PLAIN) -> None:
    """Delete a profile."""
    with call.client() as client:
        profile = client.profiles.get(name)
        client.profiles.delete(profile.id)
    call.show(profile, f"Deleted {quoted(profile.name)}.")


def _line(profile: Profile) -> str:
    holder = f"  in use by {profile.held_by}" if profile.held_by else ""
    return f"{quoted(profile.name)}  saved {when(profile.saved_at)}  {' '.join(profile.sites)}{holder}"
