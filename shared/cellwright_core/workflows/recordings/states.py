"""Puts a recorded state back together from its sealed parts."""

import asyncio
import re

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.sources import Source
from cellwright_plumbing.transport import BAD_NODE_REPLY
from cellwright_protocol.states import (
    HIDDEN,
    MAX_STATE_BYTES,
    BrowserState,
    HiddenValues,
    OriginState,
    StateManifest,
    state_too_large,
    unseal_state,
)

_AT_ONCE = 4


async def read_state(plane: Plane, session: SessionRow, source: Source, name: str) -> BrowserState | None:
    if (sealed := await source.state(name)) is None:
        return None
    key = await plane.secrets.session_key(session.workspace_id, session.id)
    manifest = await asyncio.to_thread(unseal_state, key, StateManifest, sealed)
    state = BrowserState(**manifest.model_dump(exclude={"parts"}))
    if hidden := await source.state(HIDDEN):
        state.hidden = (await asyncio.to_thread(unseal_state, key, HiddenValues, hidden)).secrets

    async def add(origin: str, part: str) -> None:
        sealed = await source.state(part) if re.fullmatch(r"part-\d+", part) else None
        if sealed is None:
            raise BAD_NODE_REPLY("A recorded state names a part that is not there.")
        state.origins[origin] = await asyncio.to_thread(unseal_state, key, OriginState, sealed)

    parts = list(manifest.parts.items())
    for start in range(0, len(parts), _AT_ONCE):
        await asyncio.gather(*(add(*part) for part in parts[start : start + _AT_ONCE]))
        if sum(origin.size for origin in state.origins.values()) > MAX_STATE_BYTES:
            raise state_too_large()
    return state
