"""Starting a session from a recorded state of another, which is left as it is."""

import re
from urllib.parse import urlsplit

from pydantic import ValidationError

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.profiles.repository import find_profile
from cellwright_core.domains.recordings.repository import find_recording, require_recorded
from cellwright_core.domains.sessions.repository import SessionRow, load_session
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.sources import Source, read_recording
from cellwright_core.workflows.recordings.states import read_state
from cellwright_core.workflows.sessions.close import close_if_ended
from cellwright_core.workflows.sessions.create import create_session
from cellwright_core.workflows.sessions.first_state import Seed
from cellwright_protocol.states import LATEST, MARK, STATE_UNAVAILABLE, BrowserState, TabState
from cellwright_wire.actions import Navigate
from cellwright_wire.errors import CONFLICT
from cellwright_wire.forks import ForkOptions
from cellwright_wire.sessions import ForkPoint, Proxy, SessionOptions, Viewport


async def fork_session(
    plane: Plane, caller: Caller, original: SessionRow, asked: ForkOptions, idempotency_key: str | None = None
) -> SessionRow:
    """It never saves to the original's profile, so any number of forks can run at once."""
    return await _start_from(plane, caller, original, asked, idempotency_key, save=False)


async def resume_session(
    plane: Plane, caller: Caller, original: SessionRow, asked: ForkOptions, idempotency_key: str | None = None
) -> SessionRow:
    """A fork that takes the place of a session that has ended, and saves to its profile if that did."""
    await close_if_ended(plane, original)
    original = await plane.db.read(load_session, original.id)
    if original.status != "closed":
        raise CONFLICT(f"Session {original.id} has not ended. Go on using it, or fork it.")
    if original.options.profile and original.options.saves_profile and original.ended_at:
        profile = await plane.db.read(find_profile, original.workspace_id, original.options.profile.name)
        if profile is None or (profile.saved_at and profile.saved_at > original.ended_at):
            raise CONFLICT(
                "This session's profile has since been saved or deleted, which resuming would undo. Fork it."
            )
    return await _start_from(plane, caller, original, asked, idempotency_key, save=original.options.saves_profile)


async def _start_from(
    plane: Plane, caller: Caller, original: SessionRow, asked: ForkOptions, key: str | None, *, save: bool
) -> SessionRow:
    require_recorded(original)
    state = await _state_at(plane, original, asked.seq)
    for tab in state.tabs:
        tab.url = _without_passwords(tab.url)
    state.tabs = [tab for tab in state.tabs[-1 if asked.url else 0 :] if asked.url or _can_reopen(tab)]
    before = original.options
    changes = asked.model_dump(include={"url", "tier", "region", "metadata"}, exclude_none=True) | {
        "policy": before.policy.tightened_by(asked.policy),
        "proxy": await _proxy_of(plane, original),
        "profile": before.profile and before.profile.model_copy(update={"save": save}),
        "viewport": Viewport(**state.viewport) if state.viewport else before.viewport,
    }
    options: SessionOptions = before.model_copy(update=changes)
    seed = Seed(ForkPoint(session_id=original.id, seq=asked.seq), state)
    return await create_session(plane, caller, options, key, seed=seed)


async def _state_at(plane: Plane, original: SessionRow, seq: int | None) -> BrowserState:
    async def read(source: Source) -> BrowserState:
        state = await read_state(plane, original, source, str(seq or LATEST))
        if state is None:
            which = f"step {seq}" if seq else "any moment"
            raise STATE_UNAVAILABLE(f"Session {original.id} has no state for {which}. Its /steps lists its steps.")
        # Whatever the step, a fork has every restriction that the original has come to have.
        state.restrictions = sorted({*state.restrictions, *original.restrictions, *await source.restrictions()})
        return state

    return await read_recording(plane, original, read)


async def _proxy_of(plane: Plane, original: SessionRow) -> Proxy | None:
    if original.options.proxy is None:
        return None
    recording = None if original.sealed_proxy else await plane.db.read(find_recording, original.id)
    if sealed := original.sealed_proxy or (recording and recording.sealed_proxy):
        return Proxy.model_validate_json(await plane.secrets.unseal(original.workspace_id, original.id, sealed))
    return original.options.proxy


def _without_passwords(url: str) -> str:
    """A state lacks a typed password that its URL had. The site must not be sent the mark as a wrong one."""
    if MARK not in url:
        return url
    parts = urlsplit(re.sub(r"(?<=://)[^/?#]*@", "", url, count=1))
    query, fragment = ("&".join(p for p in text.split("&") if MARK not in p) for text in (parts.query, parts.fragment))
    if MARK in parts.path:
        return parts._replace(path="/", query="", fragment="").geturl()
    return parts._replace(query=query, fragment=fragment).geturl()


def _can_reopen(tab: TabState) -> bool:
    try:
        return "://" in tab.url and Navigate(url=tab.url).url.startswith("http")
    except ValidationError:
        return False
