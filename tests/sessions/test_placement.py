"""The Lua scripts, against a real Redis of their own."""

from datetime import timedelta

import pytest

from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node, pool_name
from cellwright_core.infra.routing.connection import connect_redis
from cellwright_core.infra.routing.slots import Refusal, Slot, Slots
from tests.harness.services import private_redis

ANYWHERE = pool_name(None, sealed=False, proxy=False)


@pytest.fixture
async def redis():
    with private_redis() as url:
        async with connect_redis(url) as connection:
            await connection.set("cw:ready", 1)
            yield connection


@pytest.fixture
def slots(redis):
    return Slots(redis)


def node(name, capacity, **fields):
    return Node(id=name, endpoint="unix:///unused", capacity=capacity, **{"mode": "hosted"} | fields)


async def place(slots, session, pool=ANYWHERE, limit=None, skip=()):
    placed = await slots.reserve(session, "wsp", limit, pool, skip)
    return placed if isinstance(placed, Refusal) else placed.id


async def test_the_emptiest_node_is_chosen_until_all_are_full(slots):
    await slots.register(node("small", 1), 60)
    await slots.register(node("large", 3), 60)
    placed = [await place(slots, f"s{n}") for n in range(5)]
    assert placed[:2] == ["large", "large"]
    assert sorted(placed[2:4]) == ["large", "small"]
    assert placed[4] is Refusal.NODES_FULL

    await slots.release(Slot("s0", "wsp", "large", now()))
    assert await place(slots, "s5") == "large"


async def test_region_and_mode_narrow_the_choice(slots):
    await slots.register(node("self-eu", 9, mode="self", region="eu"), 60)
    await slots.register(node("hosted-us", 5, region="us"), 60)
    assert await place(slots, "a", pool_name("eu", sealed=False, proxy=False)) == "self-eu"
    assert await place(slots, "b", pool_name(None, sealed=True, proxy=False)) == "hosted-us"
    assert await place(slots, "c", pool_name("eu", sealed=True, proxy=False)) is Refusal.NO_NODES
    assert await place(slots, "d", pool_name(None, sealed=False, proxy=True)) is Refusal.NO_NODES


async def test_silent_draining_and_refusing_nodes_are_passed_over(slots, redis):
    for name, capacity in [("silent", 9), ("draining", 8), ("refusing", 7), ("fine", 1)]:
        await slots.register(node(name, capacity), 60)
    await redis.delete("cw:alive:silent")
    await slots.register(node("draining", 8, draining=True), 60)
    assert await place(slots, "a", skip=["refusing"]) == "fine"


async def test_a_workspace_at_its_limit_takes_no_node_slot(slots):
    await slots.register(node("only", 2), 60)
    assert [await place(slots, s, limit=1) for s in "ab"] == ["only", Refusal.WORKSPACE_FULL]
    assert (await slots.reserve("c", "other", None, ANYWHERE)).id == "only"


async def test_a_lease_that_nobody_confirmed_lapses(slots, redis):
    await slots.register(node("only", 1), 60)
    await place(slots, "dead", limit=1)
    for key in ("cw:slots:workspace:wsp", "cw:slots:node:only"):
        await redis.zadd(key, {"dead": 1})
    await slots.register(node("only", 1), 60)
    assert await place(slots, "next", limit=1) == "only"
    assert not await slots.confirm(Slot("dead", "wsp", "only", now() + timedelta(hours=1)))


async def test_nothing_is_placed_until_the_slots_are_rebuilt(slots, redis):
    await slots.register(node("only", 1), 60)
    await redis.delete("cw:ready")
    assert await place(slots, "a") is Refusal.REBUILDING
