"""The URLs of the live page. A ticket says what its holder may do, and who may embed the page."""

import time
from typing import NamedTuple

from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import UNAUTHORIZED
from cellwright_wire.live import LINK_LAPSED

ANYWHERE = ("*",)


class Pass(NamedTuple):
    key_id: str
    expires: float
    embed_origins: tuple[str, ...] = ANYWHERE
    link_id: str | None = None
    """None in a session's own `live_url`."""
    control: bool = False

    def require_fresh(self) -> None:
        if self.expires < time.time():
            raise LINK_LAPSED("This link has expired. Ask for a new one.")


def live_url(signer: Signer, origin: str, session_id: str, claims: Pass) -> str:
    return f"{origin}/live/{session_id}?ticket={signer.sign(f'ticket live {session_id}', claims)}"


def read_pass(signer: Signer, session_id: str, ticket: str) -> Pass:
    claims = signer.verify(f"ticket live {session_id}", ticket)
    if claims is None:
        raise UNAUTHORIZED("This link is not valid. Check that it was copied whole.")
    return Pass(*claims)
