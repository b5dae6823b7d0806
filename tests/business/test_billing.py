import csv
import io
from datetime import UTC, datetime

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from cellwright_core.domains.usage.tables import session_usage
from tests.harness.waiting import eventually

SHARED = {"tier": "shared"}


@pytest.fixture
def customer(hosted):
    workspace = hosted.new_workspace()
    http = hosted.http(workspace.admin_key)
    http.workspace_id = workspace.id
    return http


def tell(hosted, stripe_server, subscription):
    body, signature = stripe_server.event(subscription)
    reply = hosted.http("").post("/v1/billing/stripe-events", content=body, headers={"Stripe-Signature": signature})
    assert reply.status_code == 204, reply.text


def buy(hosted, stripe_server, http, plan):
    subscription = stripe_server.pay(http.post("/v1/billing/checkout", json={"plan": plan}).json()["url"])
    tell(hosted, stripe_server, subscription)
    eventually(lambda: http.get("/v1/billing").json()["plan"]["id"] == plan)
    return subscription


def use_up(hosted, http, seconds):
    values = {"id": http.workspace_id, "month": f"{datetime.now(UTC):%Y-%m}", "seconds": seconds}
    hosted.sql(
        "insert into monthly_usage (workspace_id, month, instance_seconds) values (:id, :month, :seconds)", **values
    )


def end_reason(http, session):
    return http.get(f"/v1/sessions/{session['id']}").json()["end_reason"]


def test_without_stripe_there_is_one_plan(admin):
    billing = admin.get("/v1/billing").json()
    assert (billing["plan"]["id"], billing["payments_enabled"]) == ("default", False)
    assert admin.post("/v1/billing/portal").json()["code"] == "billing_not_configured"


def test_a_plan_bounds_new_and_running_sessions(hosted, customer, site):
    async def accept(_request):
        return web.Response()

    hook = customer.post("/v1/webhooks", json={"url": site.route(accept), "events": ["usage.threshold"]}).json()
    too_long = customer.post("/v1/sessions", json={"policy": {"max_duration_s": 601}})
    assert (too_long.status_code, "max_duration_s is 600" in too_long.text) == (402, True)
    session = customer.post("/v1/sessions", json=SHARED).json()
    assert session["policy"]["max_duration_s"] == 600
    assert customer.post("/v1/sessions", json=SHARED).json()["code"] == "concurrency_limit"

    use_up(hosted, customer, 3599.5)
    assert eventually(lambda: end_reason(customer, session)) == "plan_limit"
    [seen] = eventually(lambda: site.requests)
    assert Webhook(hook["secret"]).verify(seen.body, seen.headers)["data"]["percent"] == 100
    assert "monthly_hours (1)" in customer.post("/v1/sessions").json()["detail"]


def test_upgrade_failed_payment_downgrade_and_cancellation(hosted, stripe_server, customer):
    abandoned = customer.post("/v1/billing/checkout", json={"plan": "pro"}).json()["url"]
    subscription = buy(hosted, stripe_server, customer, "team")
    assert stripe_server.objects["checkout/sessions"][abandoned.rpartition("/")[2]]["status"] == "expired"
    assert customer.post("/v1/billing/checkout", json={"plan": "pro"}).status_code == 409
    assert customer.post("/v1/billing/portal").json()["url"].startswith("https://")

    stripe_server.declines = True
    assert customer.post("/v1/billing/plan", json={"plan": "pro"}).json()["code"] == "payment_failed"
    stripe_server.declines = False
    for plan in ("pro", "team"):
        assert customer.post("/v1/billing/plan", json={"plan": plan}).json()["plan"]["id"] == plan
        assert [item["price"]["id"] for item in subscription["items"]["data"]] == stripe_server.prices_of(plan)

    older, newer = (customer.post("/v1/sessions", json=SHARED).json() for _ in range(2))
    for status, plan in (("past_due", "team"), ("canceled", "free")):
        subscription["status"] = status
        tell(hosted, stripe_server, subscription)
        eventually(lambda status=status: customer.get("/v1/billing").json()["subscription"]["status"] == status)
        assert customer.get("/v1/billing").json()["plan"]["id"] == plan
    assert eventually(lambda: end_reason(customer, newer)) == "plan_limit"
    assert customer.delete(f"/v1/sessions/{older['id']}").json()["end_reason"] == "closed"


@pytest.fixture
def stripe_as(stripe_server, monkeypatch):
    return lambda **how: [monkeypatch.setattr(stripe_server, name, value) for name, value in how.items()]


def run_over(hosted, http):
    """A session that is an hour past the pro plan, which is 12 cents."""
    use_up(hosted, http, 100 * 3600)
    session = http.post("/v1/sessions", json=SHARED).json()
    earlier = "created_at = created_at - interval '1 hour', expires_at = expires_at + interval '1 hour'"
    hosted.sql(f"update sessions set {earlier} where id = :id", id=session["id"])
    return session


def events_of(stripe_server, subscription):
    events = list(stripe_server.objects["billing/meter_events"].values())
    return [event for event in events if event["payload"]["stripe_customer_id"] == subscription["customer"]]


def price_ids(subscription):
    return [item["price"]["id"] for item in subscription["items"]["data"]]


def test_overage_is_counted_before_a_deleted_workspace_stops_paying(hosted, stripe_server, stripe_as, customer):
    subscription = buy(hosted, stripe_server, customer, "pro")
    stripe_as(counts_at_once=False, summaries_asked=0)
    session = run_over(hosted, customer)
    customer.delete("/v1/workspace", params={"confirm": "Test"}).raise_for_status()
    eventually(lambda: stripe_server.summaries_asked > 1 or subscription["status"] == "canceled", timeout=30)
    stripe_server.count_events()
    eventually(lambda: subscription["status"] == "canceled", timeout=30)
    [event] = events_of(stripe_server, subscription)
    assert event["identifier"] == session["id"]
    assert 3600 <= int(event["payload"]["value"]) < 3630
    assert stripe_server.overage_cents(subscription["customer"]) == 12


def test_overage_that_stripe_is_slow_to_count_is_left_for_the_end_of_the_period(
    hosted, stripe_server, stripe_as, customer
):
    subscription = buy(hosted, stripe_server, customer, "pro")
    stripe_as(counts_at_once=False)
    run_over(hosted, customer)
    customer.delete("/v1/workspace", params={"confirm": "Test"}).raise_for_status()
    eventually(lambda: subscription["cancel_at_period_end"], timeout=30)
    ours = {"id": customer.workspace_id}
    hosted.sql("update workspaces set deleted_at = deleted_at - interval '1 hour' where id = :id", **ours)
    eventually(lambda: not hosted.sql("select id from workspaces where id = :id", **ours))
    assert subscription["status"] == "active"


def test_a_plan_with_no_overage_keeps_the_old_meter_until_it_has_been_counted(
    hosted, stripe_server, stripe_as, customer
):
    subscription = buy(hosted, stripe_server, customer, "pro")
    stripe_as(counts_at_once=False)
    customer.delete(f"/v1/sessions/{run_over(hosted, customer)['id']}").raise_for_status()
    eventually(lambda: events_of(stripe_server, subscription))
    assert customer.post("/v1/billing/plan", json={"plan": "team"}).json()["plan"]["id"] == "team"
    stripe_server.count_events()
    tell(hosted, stripe_server, subscription)
    eventually(lambda: price_ids(subscription) == stripe_server.prices_of("team"))
    assert stripe_server.overage_cents(subscription["customer"]) == 12


@pytest.mark.parametrize(("old", "new"), [("team", "pro"), ("pro", "team")])
def test_a_plan_changes_once_the_bank_has_confirmed(hosted, stripe_server, stripe_as, customer, old, new):
    subscription = buy(hosted, stripe_server, customer, old)
    stripe_as(needs_confirmation=True)
    first, again = (customer.post("/v1/billing/plan", json={"plan": new}) for _ in range(2))
    assert (first.status_code, first.json()["plan"]["id"]) == (202, old)
    assert again.json()["confirmation"] == first.json()["confirmation"]
    stripe_server.confirm(first.json()["confirmation"]["url"])
    tell(hosted, stripe_server, subscription)
    eventually(lambda: customer.get("/v1/billing").json()["plan"]["id"] == new)
    eventually(lambda: price_ids(subscription) == stripe_server.prices_of(new))


@pytest.mark.parametrize("ending", ["expires", "is withdrawn"])
def test_a_change_that_is_never_confirmed_loses_no_overage(hosted, stripe_server, stripe_as, customer, ending):
    subscription = buy(hosted, stripe_server, customer, "pro")
    customer.delete(f"/v1/sessions/{run_over(hosted, customer)['id']}").raise_for_status()
    eventually(lambda: events_of(stripe_server, subscription))
    stripe_as(needs_confirmation=True)
    assert customer.post("/v1/billing/plan", json={"plan": "team"}).status_code == 202
    if ending == "expires":
        stripe_server.void(subscription["latest_invoice"])
    for _ in range(2):
        kept = customer.post("/v1/billing/plan", json={"plan": "pro"})
        assert (kept.status_code, kept.json()["plan"]["id"], subscription["pending_update"]) == (200, "pro", None)
    assert stripe_server.overage_cents(subscription["customer"]) == 12


def test_an_unsigned_event_is_refused(hosted, stripe_server):
    body, signature = stripe_server.event({"customer": "cus_0"})
    for headers in ({}, {"Stripe-Signature": signature}):
        assert (
            hosted.http("").post("/v1/billing/stripe-events", content=body + b" ", headers=headers).status_code == 400
        )


@pytest.mark.parametrize("which", ["stack", "hosted"])
def test_usage_by_day_and_by_key(request, which):
    stack = request.getfixturevalue(which)
    workspace = stack.new_workspace()
    ended = []
    for key in (workspace.api_key, workspace.admin_key):
        with stack.sdk(key).sessions.create(tier="shared") as session:
            pass
        ended.append(session.refresh())
    sdk = stack.sdk(workspace.api_key)
    eventually(lambda: sdk.usage.get("2020-01-01").sessions == 2)
    with stack.db.engine.begin() as conn:
        leap_night = datetime(2020, 2, 29, 23, 59, 59, tzinfo=UTC)
        conn.execute(
            session_usage.update().where(session_usage.c.session_id == ended[0].id).values(ended_at=leap_night)
        )

    usage = sdk.usage.get("2020-01-01")
    assert usage.instance_seconds == pytest.approx(
        sum((s.ended_at - s.created_at).total_seconds() for s in ended), abs=1e-5
    )
    assert [(str(day.day), day.sessions) for day in usage.by_day] == [("2020-02-29", 1), (f"{ended[1].ended_at:%F}", 1)]
    assert [(key.key_name, key.sessions) for key in usage.by_key] == [("agent", 1), ("admin", 1)]
    assert sdk.usage.get(end="2020-02-29").sessions == 1
    assert sdk.usage.get(end="2020-03-01T00:59:00+01:00").sessions == 0
    assert [row["key_name"] for row in csv.DictReader(io.StringIO(sdk.usage.export("2020-01-01")))] == [
        "agent",
        "admin",
    ]
    assert "from: not a date" in stack.http(workspace.api_key).get("/v1/usage?from=1/2/2020").json()["detail"]


def test_stored_bytes_and_downloads_are_metered(admin):
    state = {
        "cookies": [],
        "origins": [{"origin": "https://example.com", "localStorage": [{"name": "a", "value": "b"}]}],
    }
    admin.put("/v1/profiles/metered/storage_state", json=state).raise_for_status()
    fetched = admin.get("/v1/profiles/metered/storage_state")
    usage = admin.get("/v1/usage").json()
    assert (usage["artifact_downloads"], usage["download_bytes"]) == (1, len(fetched.content))
    assert usage["stored_bytes"] > 0
    admin.delete("/v1/profiles/metered").raise_for_status()
    assert admin.get("/v1/usage").json()["stored_bytes"] == 0
