"""Tickets: short-lived stand-ins for a key, for URLs. Each is bound to one session, one key and one purpose."""

import time

from cellwright_core.keys.auth import Caller, load_caller
from cellwright_core.plane import Plane
from cellwright_wire.errors import UNAUTHORIZED


def issue_ticket(plane: Plane, purpose: str, session_id: str, key_id: str, ttl_s: float) -> str:
    return plane.signer.sign(f"ticket {purpose} {session_id}", [key_id, round(time.time() + ttl_s, 3)])


async def redeem_ticket(plane: Plane, purpose: str, session_id: str, ticket: str) -> Caller:
    claims = plane.signer.verify(f"ticket {purpose} {session_id}", ticket)
    if claims is None:
        raise UNAUTHORIZED("This ticket is not valid here. Read the session again for a fresh URL.")
    key_id, expires = claims
    if expires < time.time():
        raise UNAUTHORIZED("This ticket has expired. Read the session again for a fresh URL.")
    caller = await load_caller(plane, key_id)
    caller.require_in_force()
    return caller
