"""Takes the last state of a closing session, to save to its profile."""

import structlog

from cellwright_core.domains.profiles.repository import Save, find_profile
from cellwright_core.domains.profiles.service import store_state
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.infra.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.sources import OnNode
from cellwright_core.workflows.recordings.states import read_state
from cellwright_plumbing.sealing import SealError
from cellwright_protocol.nodes import Outcome
from cellwright_protocol.states import LATEST
from cellwright_wire.errors import CellwrightError, UnavailableError

log = structlog.get_logger()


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
        return Save(
            profile,
            await store_state(plane.storage, plane.secrets, profile, state),
            state.whole and outcome.state_is_final,
        )
    except UnavailableError:
        raise
    except (CellwrightError, SealError, ValueError) as error:  # Another try would get the same.
        log.warning("profile not saved", session=session.id, error=type(error).__name__)
        return None
