"""A profile's state, sealed with its workspace's key, in storage."""

import asyncio
import re
from urllib.parse import urlsplit

import structlog

from cellwright_core.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.profiles.rows import ProfileRow, Save, Version, find_profile
from cellwright_core.recordings.sources import OnNode
from cellwright_core.recordings.states import read_state
from cellwright_core.sessions.rows import SessionRow
from cellwright_core.storage.base import MissingObjectError
from cellwright_wire.errors import CellwrightError, UnavailableError
from cellwright_wire.holds import Secret
from cellwright_wire.ids import new_id
from cellwright_wire.nodes import Outcome
from cellwright_wire.sealing import SealError
from cellwright_wire.states import LATEST, STATE_UNAVAILABLE, BrowserState, deflate_state, inflate_state

log = structlog.get_logger()

_MAX_SITES = 100
_MAX_HIDDEN = 200


async def load_state(plane: Plane, profile: ProfileRow) -> BrowserState:
    if profile.version is None:
        return BrowserState()
    try:
        sealed = await plane.storage.read(profile.key(profile.version), 0, profile.size)
    except MissingObjectError:
        raise STATE_UNAVAILABLE(f"Storage lacks the profile {profile.name!r}. Restore it, or delete it.") from None
    deflated = await plane.secrets.unseal(profile.workspace_id, profile.id, sealed)
    return await asyncio.to_thread(inflate_state, BrowserState, deflated)


async def store_state(plane: Plane, profile: ProfileRow, state: BrowserState) -> Version:
    hidden = await asyncio.to_thread(_still_hidden, state) if state.hidden else []
    state = state.model_copy(update={"tabs": [], "viewport": None, "whole": True, "hidden": hidden})
    hosts = {str(cookie.get("domain")).lstrip(".") for cookie in state.cookies}
    hosts |= {urlsplit(origin).hostname or "" for origin in (*state.origins, *state.session)}
    sites = sorted(host for host in hosts if host.isprintable() and len(host) < 256)[:_MAX_SITES]
    sealed = await plane.secrets.seal(profile.workspace_id, profile.id, await asyncio.to_thread(deflate_state, state))
    new = Version(version=new_id("ver"), size=len(sealed), sites=sites, restrictions=state.restrictions)
    await plane.storage.put_bytes(profile.key(new.version), sealed)
    return new


async def fetch_save(plane: Plane, session: SessionRow, node: Node, outcome: Outcome) -> Save | None:
    """Stores the last state of a session that its node has stopped. Closing the session commits it."""
    assert session.options.profile
    profile = await plane.db.read(find_profile, session.workspace_id, session.options.profile.name)
    if profile is None or profile.held_by != session.id:
        return None
    try:
        if (state := await read_state(plane, session, OnNode(plane, node, session.id), LATEST)) is None:
            return None
        state.restrictions = sorted({*state.restrictions, *session.restrictions, *outcome.restrictions})
        return Save(profile, await store_state(plane, profile, state), state.whole and outcome.state_is_final)
    except UnavailableError:
        raise
    except (CellwrightError, SealError, ValueError) as error:  # Another try would get the same.
        log.warning("profile not saved", session=session.id, error=type(error).__name__)
        return None


def _still_hidden(state: BrowserState) -> list[Secret]:
    """A profile may be given a new value every few minutes for years. It forgets the oldest that it does not hold."""
    lasting = [secret for secret in state.hidden if secret.kind != "totp"]
    old, recent = lasting[:-_MAX_HIDDEN], lasting[-_MAX_HIDDEN:]
    held = state.model_dump_json(exclude={"hidden"}) if old else ""
    # URLs, HTML and JSON all leave a value's letters and digits as they are.
    return [secret for secret in old if max(re.findall("[a-zA-Z0-9]*", secret.value), key=len) in held] + recent
