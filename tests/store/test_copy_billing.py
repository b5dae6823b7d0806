"""Nobody can reach Stripe through a restored copy."""

import pytest

from cellwright_core.domains.billing.service import change_plan, open_portal, start_checkout
from cellwright_core.workflows.restores.isolation import isolate
from cellwright_wire.errors import ConflictError


async def test_a_copy_refuses_every_request_that_would_write_to_stripe(open_bare):
    async with open_bare() as plane:
        await plane.db.write(isolate)
    async with open_bare() as copy:
        settings = copy.settings.model_copy(update={"public_url": "http://localhost"})
        for call in (
            lambda: start_checkout(copy.db, settings, None, "default"),
            lambda: open_portal(copy.db, settings, "w"),
            lambda: change_plan(copy.db, None, "default"),
        ):
            with pytest.raises(ConflictError, match="restored_copy"):
                await call()
