"""Ends the sessions of a browser that writes more to the node's disk than downloads could account for.

An honest browser cancels a download when it is told that there is no room. One that has been broken into need not.
"""

import asyncio
from collections.abc import Sequence

import structlog

from cellwright_node.session.lifecycle import Session
from cellwright_wire.actions import MAX_FILES, MAX_SESSION_FILE_BYTES
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

# The margins are for what arrives between a download's passing the limit and its being cancelled.
MAX_BYTES = MAX_SESSION_FILE_BYTES + 2**30
MAX_ENTRIES = 10 * MAX_FILES


async def enforce_disk_limit(sessions: Sequence[Session]) -> None:
    contexts = {session: session.context for session in sessions if session.context}
    rooms = {session: MAX_BYTES - session.download_bytes for session in contexts}

    def look() -> dict[str, str]:
        found = {}
        for session, context in contexts.items():
            try:
                if excess := context.exchange.excess(rooms[session], MAX_ENTRIES):
                    found[context.browser.id] = excess
            except OSError as error:  # The other sessions must still be measured.
                log.error("downloads not measured", session=session.id, error=str(error))
        return found

    for browser_id, excess in (await asyncio.to_thread(look)).items():
        # The whole browser goes, since it could go on writing to a file that we had only deleted.
        sharing = [session for session, context in contexts.items() if context.browser.id == browser_id]
        log.warning("browser removed for its use of the disk", sessions=[s.id for s in sharing], downloads=excess)
        for session in sharing:
            contexts[session].browser.lost = True
            session.stop(EndReason.DISK_LIMIT)
        await contexts[sharing[0]].browser.kill()
