"""The state that a new session starts from: a fork's, or its profile's."""

import asyncio
import base64
from dataclasses import dataclass

from cellwright_core.domains.profiles.repository import get_profile
from cellwright_core.domains.profiles.service import load_state
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.plane import Plane
from cellwright_protocol.nodes import SessionSecrets
from cellwright_protocol.states import BrowserState, seal_state
from cellwright_wire.sessions import ForkPoint


@dataclass(frozen=True)
class Seed:
    point: ForkPoint | None
    state: BrowserState

    @property
    def urls(self) -> list[str]:
        return [tab.url for tab in self.state.tabs]


async def first_state(plane: Plane, row: SessionRow, seed: Seed | None, secrets: SessionSecrets) -> str | None:
    """Sealed for the session's node, with what it hides added to `secrets`.

    It is read once the row is written, so that a writer has its lease by then.
    """
    if seed:
        state = seed.state
    elif row.options.profile:
        profile = await plane.db.read(get_profile, row.workspace_id, row.options.profile.name)
        if profile.version is None:
            return None
        state = await load_state(plane.storage, plane.secrets, profile)
        # A reader's profile may have been saved again since its row was written.
        row.restrictions = sorted({*row.restrictions, *state.restrictions})
    else:
        return None
    secrets.hidden = list(state.hidden)
    state = state.model_copy(update={"hidden": []})
    return base64.b64encode(await asyncio.to_thread(seal_state, bytes.fromhex(secrets.key), state)).decode()
