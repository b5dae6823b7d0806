"""A scrape is a short, unrecorded session: open, read, close."""

import time

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.plane import Plane
from cellwright_core.workflows.routing.routes import find_route
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_protocol.visits import Visit
from cellwright_wire.actions import Wait
from cellwright_wire.errors import CellwrightError
from cellwright_wire.policy import Policy
from cellwright_wire.reading import READ_TIMEOUT_S, Extract
from cellwright_wire.results import BROWSER_ERROR, STALE_REF, TAB_CLOSED, TAB_CRASHED
from cellwright_wire.scraping import PAGE_UNRESPONSIVE, PageOptions, ScrapeOptions
from cellwright_wire.sessions import SESSION_CLOSED, BrowserOptions, EndReason, SessionOptions

# If this process dies in the middle, nobody else will close the session.
_ABANDONED = Policy(idle_timeout_s=15)
_LONGEST_S = 110
BROWSER_FAULTS = {
    code.name for code in (PAGE_UNRESPONSIVE, BROWSER_ERROR, STALE_REF, TAB_CLOSED, TAB_CRASHED, SESSION_CLOSED)
}
"""These may be no fault of the page, so another browser gets a try."""


async def scrape(plane: Plane, caller: Caller, options: ScrapeOptions) -> bytes:
    """The node's `Extracted`, as JSON."""
    began, visit = time.monotonic(), visit_of(options, options.url)
    try:
        return await _once(plane, caller, options, visit)
    except CellwrightError as error:
        if error.code not in BROWSER_FAULTS:
            raise
        left_s = _LONGEST_S - READ_TIMEOUT_S - (time.monotonic() - began)
    try:
        if left_s > 1:
            visit.timeout_ms = min(visit.timeout_ms, int(left_s * 1000))
            return await _once(plane, caller, options, visit)
    except CellwrightError as error:
        if error.code not in BROWSER_FAULTS:
            raise
    raise PAGE_UNRESPONSIVE(f"{options.url[:200]} hung or crashed its browser, so it could not be read.")


def session_for(options: PageOptions) -> SessionOptions:
    browser = {name: getattr(options, name) for name in BrowserOptions.model_fields}
    browser["policy"] = options.policy.tightened_by(_ABANDONED)
    if options.profile and "save" not in options.profile.model_fields_set:
        # Scrapes run many at a time, and a profile takes one writer.
        browser["profile"] = options.profile.model_copy(update={"save": False})
    return SessionOptions(**browser, tier=options.tier, record=False)


def visit_of(options: PageOptions, url: str) -> Visit:
    return Visit(
        **{name: getattr(options, name) for name in Extract.model_fields},
        url=url,
        wait=options.wait if isinstance(options.wait, Wait) else None,
        timeout_ms=options.timeout_ms,
        signed_in=options.profile is not None,
    )


async def _once(plane: Plane, caller: Caller, options: ScrapeOptions, visit: Visit) -> bytes:
    row = await create_session(plane, caller, session_for(options), purpose="scrape")
    try:
        return await (await find_route(plane, caller, row.id)).call("POST", "/scrape", visit)
    finally:
        await close_session(plane, row, EndReason.CLOSED)
