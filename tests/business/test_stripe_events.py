"""The real Stripe client and the real services, against the fake, with no stack."""

import asyncio
import json
import os
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from cellwright_core.domains.billing import subscriptions
from cellwright_core.domains.billing.catalog import set_up_catalog
from cellwright_core.domains.billing.plans import billing_settings, plan_of
from cellwright_core.domains.billing.stripe_client import with_stripe
from cellwright_core.domains.billing.tables import customers
from cellwright_core.domains.workspaces.repository import create_workspace, get_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import migrate
from cellwright_core.infra.tasks.tables import tasks
from tests.business.fake_stripe import FakeStripe
from tests.business.plans import PLANS
from tests.harness.site import Site


@pytest.fixture(scope="module")
def fake():
    with closing(Site()) as site:
        server = FakeStripe(site)
        with mock.patch.dict(os.environ, server.environment | {"CELLWRIGHT_PLANS": json.dumps(PLANS)}):
            billing_settings.cache_clear()
            asyncio.run(with_stripe(set_up_catalog))
            yield server
        billing_settings.cache_clear()


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('stripe')}/test.db")) as db:
        migrate(db.engine)
        yield SimpleNamespace(db=db)


def new_customer(conn):
    conn.execute(customers.delete())
    conn.execute(tasks.delete())  # Hypothesis may have cut the last example short.
    workspace = create_workspace(conn, "Test", operator_made=False)
    conn.execute(customers.insert(), {"workspace_id": workspace.id, "customer_id": f"cus_{workspace.id}"})
    return workspace.id, f"cus_{workspace.id}"


async def run_tasks(plane):
    subjects = await plane.db.write(lambda conn: list(conn.scalars(tasks.delete().returning(tasks.c.subject))))
    await asyncio.gather(*(subscriptions.sync_subscription(plane.db, subject) for subject in subjects))


async def plan_now(plane, workspace_id):
    return plan_of(await plane.db.read(get_workspace, workspace_id)).id


CHANGES = st.tuples(
    st.sampled_from(["team", "pro"]), st.sampled_from(["active", "past_due", "unpaid", "canceled", "incomplete"])
)


@settings(max_examples=30)
@given(st.lists(CHANGES, min_size=1, max_size=5), st.randoms(use_true_random=False), st.booleans())
def test_shuffled_repeated_and_lost_events_end_on_the_right_plan(fake, stores, changes, random, lossy):
    async def play():
        workspace_id, customer = await stores.db.write(new_customer)
        subscription, in_flight = None, []

        async def deliver(count):
            random.shuffle(in_flight)
            for _ in range(count):
                await subscriptions.take_event(stores.db, *in_flight.pop())
                if random.random() < 0.5:
                    await run_tasks(stores)

        for plan, status in changes:
            if subscription is None or subscription["status"] == "canceled":
                subscription = fake.subscribe(customer, [])
            subscription.update(status=status, items=fake.items(fake.prices_of(plan)))
            in_flight += [fake.event(subscription)] * random.randint(0 if lossy else 1, 3)
            await deliver(random.randint(0, len(in_flight)))
        await deliver(len(in_flight))
        if lossy:
            await subscriptions.reconcile_subscriptions(stores.db)
        await run_tasks(stores)
        return await plan_now(stores, workspace_id)

    plan, status = changes[-1]
    assert asyncio.run(play()) == (plan if status in ("active", "past_due") else "free")


async def test_a_slow_fetch_cannot_undo_a_later_one(fake, db):
    plane = SimpleNamespace(db=db)
    workspace_id, customer = await db.write(new_customer)
    subscription = fake.subscribe(customer, fake.prices_of("pro"))

    async def overtaken(work):
        stale = await with_stripe(work)
        subscription["status"] = "canceled"
        with mock.patch.object(subscriptions, "with_stripe", with_stripe):
            await subscriptions.sync_subscription(plane.db, workspace_id)
        return stale

    with mock.patch.object(subscriptions, "with_stripe", overtaken):
        await subscriptions.sync_subscription(plane.db, workspace_id)
    assert await plan_now(plane, workspace_id) == "free"

    event = fake.event(subscription)
    for _ in range(2):
        await subscriptions.take_event(plane.db, *event)
    assert len(await db.read(lambda conn: conn.execute(select(tasks)).all())) == 1


async def test_setup_is_repeatable_and_a_new_amount_keeps_old_subscribers(fake, stores):
    assert await with_stripe(set_up_catalog) == []
    workspace_id, customer = await stores.db.write(new_customer)
    fake.subscribe(customer, fake.prices_of("team"))
    with mock.patch.object(billing_settings().plans[1], "price_cents", 2500):
        assert await with_stripe(set_up_catalog) == ["cellwright.team.monthly"]
    await subscriptions.sync_subscription(stores.db, workspace_id)
    assert await plan_now(stores, workspace_id) == "team"
