"""Nobody can reach Stripe through a restored copy."""

import pytest

from cellwright_api.routes.accounts.billing import change_plan, open_portal, start_checkout
from cellwright_core.workflows.restores.isolation import isolate
from cellwright_wire.errors import ConflictError


async def test_a_copy_refuses_every_request_that_would_write_to_stripe(open_bare):
    async with open_bare() as plane:
        await plane.db.write(isolate)
    async with open_bare() as copy:
        for call in (
            lambda: start_checkout.fn(copy, None, None),
            lambda: open_portal.fn(copy, None),
            lambda: change_plan.fn(copy, None, None),
        ):
            with pytest.raises(ConflictError, match="restored_copy"):
                await call()
