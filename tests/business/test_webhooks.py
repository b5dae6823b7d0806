import asyncio
import json

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from cellwright import ConflictError, ForbiddenError
from tests.harness.waiting import eventually


@pytest.fixture
def sdk(hosted):
    return hosted.sdk(hosted.new_workspace().admin_key)


def answering(site, *statuses, headers=None):
    """Gives each status in turn, and then the last one always."""
    left = list(statuses)

    async def handler(_request):
        return web.Response(status=left.pop(0) if left[1:] else left[0], text="noted", headers=headers)

    return site.route(handler, other=True)


def settled(sdk, hook):
    return eventually(lambda: (latest := next(sdk.webhooks.deliveries(hook.id))).status != "pending" and latest)


def test_retries_and_redeliveries_are_signed_and_carry_one_id(sdk, site):
    hook = sdk.webhooks.create(answering(site, 500, 204), ["session.closed"])
    with sdk.sessions.create(tier="shared", metadata={"order": "Grüße"}) as session:
        pass
    eventually(lambda: site.requests)
    delivery = settled(sdk, hook)
    assert (delivery.status, [attempt.status for attempt in delivery.attempts]) == ("succeeded", [500, 204])
    sdk.webhooks.redeliver(hook.id, delivery.id)
    eventually(lambda: len(site.requests) == 3)
    for seen in site.requests:
        event = Webhook(hook.secret).verify(seen.body, seen.headers)
        assert seen.headers["webhook-id"] == event["id"] == delivery.event_id
        assert (event["type"], event["data"]["id"]) == ("session.closed", session.id)
        assert event["data"]["metadata"] == {"order": "Grüße"}


def test_both_secrets_sign_during_a_rotation(sdk, site):
    first = sdk.webhooks.create(answering(site, 200))
    second = sdk.webhooks.rotate_secret(first.id)
    sdk.webhooks.ping(first.id)
    [seen] = eventually(lambda: list(site.requests))
    assert all(Webhook(hook.secret).verify(seen.body, seen.headers) for hook in (first, second))
    third = sdk.webhooks.rotate_secret(first.id, overlap_s=0)
    sdk.webhooks.ping(first.id)
    [seen] = eventually(lambda: site.requests[1:])
    assert Webhook(third.secret).verify(seen.body, seen.headers)["type"] == "ping"
    with pytest.raises(WebhookVerificationError):
        Webhook(second.secret).verify(seen.body, seen.headers)


def test_gone_and_long_dead_endpoints_are_disabled(hosted, sdk, site):
    gone, dead, new = (sdk.webhooks.create(answering(site, status)) for status in (410, 500, 500))
    hosted.sql("update webhooks set failing_since = now() - interval '6 days' where id = :id", id=dead.id)
    for hook in (gone, dead, new):
        sdk.webhooks.ping(hook.id)
        assert settled(sdk, hook).status == "failed"
    assert [sdk.webhooks.get(hook.id).enabled for hook in (gone, dead, new)] == [False, False, True]
    with pytest.raises(ConflictError, match="410"):
        sdk.webhooks.ping(gone.id)
    assert sdk.webhooks.update(gone.id, enabled=True).enabled


def test_the_target_is_checked_at_each_delivery_and_redirects_are_not_followed(hosted, sdk, site):
    with pytest.raises(ForbiddenError, match="Cellwright itself"):
        sdk.webhooks.create(hosted.url)
    hook = sdk.webhooks.create(answering(site, 307, headers={"Location": site.page("elsewhere")}))
    sdk.webhooks.ping(hook.id)
    assert (settled(sdk, hook).status, len(site.requests)) == ("failed", 1)
    hosted.sql("update webhooks set url = :url where id = :id", url=f"{hosted.url}/healthz", id=hook.id)
    sdk.webhooks.ping(hook.id)
    [attempt] = settled(sdk, hook).attempts
    assert (attempt.status, attempt.error.partition(":")[0]) == (None, "blocked")


def test_slow_endpoints_hold_up_no_other(sdk, site):
    released = False

    async def stall(_request):
        while not released:
            await asyncio.sleep(0.05)
        return web.Response()

    slow = [sdk.webhooks.create(site.route(stall)) for _ in range(2)]
    quick = sdk.webhooks.create(answering(site, 200))
    for hook in slow * 18:
        sdk.webhooks.ping(hook.id)
    sdk.webhooks.ping(quick.id)
    assert settled(sdk, quick).status == "succeeded"
    assert not any(delivery.attempts for hook in slow for delivery in sdk.webhooks.deliveries(hook.id))
    released = True
    eventually(lambda: not any(list(sdk.webhooks.deliveries(hook.id, status="pending")) for hook in slow))
    assert len({json.loads(seen.body)["id"] for seen in site.requests}) == len(site.requests) == 37
