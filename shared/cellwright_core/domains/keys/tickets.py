"""Tickets: short-lived stand-ins for a key, for URLs. Each is bound to one session, one key and one purpose."""

import time

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.routing.directory import Directory
from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import UNAUTHORIZED


def issue_ticket(signer: Signer, purpose: str, session_id: str, key_id: str, ttl_s: float) -> str:
    return signer.sign(f"ticket {purpose} {session_id}", [key_id, round(time.time() + ttl_s, 3)])


async def redeem_ticket(
    db: Database,
    directory: Directory,
    signer: Signer,
    purpose: str,
    session_id: str,
    ticket: str,
    *,
    lapsed: bool = False,
) -> Caller:
    """`lapsed` takes an expired ticket too, from a caller who proves otherwise that it connected in time."""
    claims = signer.verify(f"ticket {purpose} {session_id}", ticket)
    if claims is None:
        raise UNAUTHORIZED("This ticket is not valid here. Read the session again for a fresh URL.")
    key_id, expires = claims
    if expires < time.time() and not lapsed:
        raise UNAUTHORIZED("This ticket has expired. Read the session again for a fresh URL.")
    caller = await load_caller(db, directory, key_id)
    caller.require_in_force()
    return caller
