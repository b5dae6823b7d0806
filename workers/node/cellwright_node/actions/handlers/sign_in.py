"""The `authenticate` action, which answers an HTTP Basic or Digest challenge from the vault."""

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.actions.handlers.navigation import navigate
from cellwright_node.page.model.bridge import Needs
from cellwright_wire.actions import Authenticate, Navigate
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.results import NO_EFFECT


@handles(Authenticate)
async def authenticate(context: ActionContext, action: Authenticate) -> JsonValue:
    tab, challenges = context.tab, context.page.challenges
    if (challenge := challenges.of(tab)) is None:
        raise NOT_FOUND("This page has not asked for an HTTP sign-in. For a form, use fill_credential.")
    page, values = await context.locate(None, Needs()), []
    context.target = None
    for asked in action.fills:
        values.append((await context.guard.fetch_secret(context, asked, page, challenge.origin, True)).value)
    async with challenges.answering(tab, challenge, *values):
        # Not a reload, which would send a form again.
        value = await navigate(context, Navigate.model_construct(url=tab.main.unredacted_url.partition("#")[0]))
    if (again := challenges.of(tab)) and again.origin == challenge.origin:
        raise NO_EFFECT(f"{challenge.origin} refused the credential {action.credential!r}.")
    return value
