"""A scrape is a short, unrecorded session: open, read, close."""

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.batch import act, raise_for_failure
from cellwright_core.workflows.routing.routes import find_route
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_wire.actions import Action, Batch, Navigate, Step, Wait
from cellwright_wire.approvals import APPROVAL_REQUIRED
from cellwright_wire.policy import Policy
from cellwright_wire.reading import Extract
from cellwright_wire.scraping import ScrapeOptions
from cellwright_wire.sessions import BrowserOptions, EndReason, SessionOptions

# If this replica dies in the middle, nobody else will close the session.
_ABANDONED = Policy(idle_timeout_s=15)


async def scrape(plane: Plane, caller: Caller, options: ScrapeOptions) -> bytes:
    """The node's `Extracted`, as JSON."""
    browser = {name: getattr(options, name) for name in BrowserOptions.model_fields}
    browser["policy"] = options.policy.tightened_by(_ABANDONED)
    if options.profile and "save" not in options.profile.model_fields_set:
        # Scrapes run many at a time, and a profile takes one writer.
        browser["profile"] = options.profile.model_copy(update={"save": False})
    session = SessionOptions(**browser, tier=options.tier, record=False)
    row = await create_session(plane, caller, session, purpose="scrape")
    try:
        route = await find_route(plane, caller, row.id)
        actions: list[Action] = [Navigate(url=options.url), *([options.wait] if isinstance(options.wait, Wait) else [])]
        step = await act(
            route,
            Batch(actions=actions, snapshot="none", timeout_ms=options.timeout_ms),
            reviewed=options.profile is not None,
        )
        if (parsed := Step.model_validate_json(step)).approval:
            raise APPROVAL_REQUIRED("With a profile, this page needs approval, so use a session.")
        raise_for_failure(parsed)
        wanted = Extract(**{name: getattr(options, name) for name in Extract.model_fields})
        return await route.call("POST", "/extract", wanted)
    finally:
        await close_session(plane, row, EndReason.CLOSED)
