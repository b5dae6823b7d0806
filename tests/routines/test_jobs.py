"""Routines that return data, loop, keep their session's options, and are repaired."""

import pytest

from cellwright import AsyncCellwright, CellwrightError
from cellwright.mcp.routines import Fork, Routines
from cellwright.mcp.tools import Context
from tests.harness.waiting import eventually

ORDERS = "<table><thead><tr><th>Id<th>Item<tbody><tr><td>7<td>Mug<tr><td>8<td>Lamp</table>"
LOGIN = """<form onsubmit="document.cookie = 'in=1; max-age=999'"><input type=password aria-label=Password>
<button>Sign in</button></form><script>if (document.cookie) document.body.innerHTML = "<p>Total <b>%s</b>"</script>"""
BACK = {"type": "back"}


def test_a_loop_over_rows_with_a_condition_and_an_assert(client, site, finish):
    site.page("<h1>Order 7</h1><b>Paid</b>", "/7")
    site.page("<h1>Order 8</h1><b>Open</b><button onclick=\"fetch('/paid')\">Pay</button>", "/8")
    pay = {"role": "button", "name": "Pay"}
    body = [
        {"type": "navigate", "url": f"{site.origin}/{{{{order.Id}}}}"},
        {"type": "assert", "text": "Order {{order.Id}}"},
        {"type": "if", "target": pay, "timeout_ms": 1, "steps": [{"type": "click", "target": pay}]},
        {"type": "extract", "selector": "b", "output": "state"},
    ]
    steps = [
        {"type": "navigate", "url": site.page(ORDERS)},
        {"type": "extract", "selector": "table", "rows": True, "output": "orders"},
        {"type": "for_each", "items": "orders", "as": "order", "steps": body},
        {"type": "assert", "text": "Order 9", "timeout_ms": 1},
    ]
    run = finish(client.routines.create("Pay", steps=steps))
    assert [(item.value["Item"], item.outputs) for item in run.items] == [
        ("Mug", {"state": "Paid"}),
        ("Lamp", {"state": "Open"}),
    ], run.error
    assert (run.error.code, run.error.step, len(site.hits("/paid"))) == ("check_failed", 8, 1)


def test_a_routine_keeps_its_sessions_options_and_signs_in_only_if_it_must(admin, client, site, finish):
    login = {"name": "shop", "origins": [site.origin], "fields": {"password": "from-the-vault"}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    options = {"profile": "shop", "viewport": {"width": 900}, "policy": {"max_actions": 50}}
    with client.sessions.create(site.page(LOGIN % "$42", "/shop"), **options) as session:
        session.fill_credential("input", "shop", "password")
        session.click("button")
        session.act([{"type": "extract", "x": 60, "y": 25}])
        routine = client.routines.create("Total", session_id=session.id)
    site.page(LOGIN % "$1,050", "/shop")
    run = finish(routine, session={"policy": {"max_actions": 99}})
    assert (run.outputs, run.steps[1].status) == ({"result": "$1,050"}, "skipped"), run.error
    used = client.sessions.get(run.session_id).info
    assert (used.profile.name, used.viewport.width, used.policy.max_actions) == ("shop", 900, 50)
    assert finish(routine, session={"profile": None}).steps[1].status == "succeeded"

    with pytest.raises(CellwrightError, match="no profile 'shpo'"):
        client.routines.start(routine.id, session={"profile": "shpo"})
    with pytest.raises(CellwrightError, match=r"step 6: .* forbids scripts"):
        client.routines.update(routine, steps=[*routine.steps, {"type": "evaluate", "expression": "1"}], session={})


@pytest.mark.parametrize(
    ("step", "names"),
    [
        ({"type": "fill_credential", "selector": "a", "credential": "none", "field": "password"}, "no credential"),
        ({"type": "assert"}, "say what must hold"),
        ({"type": "if", "text": "a"}, "need steps"),
        ({"type": "for_each", "items": "a", "steps": [{"type": "for_each", "items": "b", "steps": [BACK]}]}, "inside"),
        ({"type": "navigate", "url": "https://blocked.example/"}, "policy does not allow"),
    ],
)
def test_what_can_only_fail_is_refused(client, step, names):
    with pytest.raises(CellwrightError, match=names):
        client.routines.create("Bad", steps=[step], session={"policy": {"block_domains": ["blocked.example"]}})


def test_versions_stale_edits_and_schedules(client):
    first = client.routines.create("Go", steps=[BACK])
    second = client.routines.update(first, steps=[BACK, BACK])
    with pytest.raises(CellwrightError, match="now at version 2") as stale:
        client.routines.update(first, steps=[{"type": "reload"}])
    assert stale.value.status == 409
    assert [(each.version, len(each.steps)) for each in client.routines.versions("Go")] == [(2, 2), (1, 1)]

    schedule, needs_more = client.schedules.create("Go", "@yearly"), [{"type": "navigate", "url": "{{where}}"}]
    with pytest.raises(CellwrightError, match=r"would break the schedule.*value for where"):
        client.routines.update(second, steps=needs_more)
    client.schedules.update(schedule.id, enabled=False)
    assert client.routines.update(second, steps=needs_more).version == 3


@pytest.mark.slow
def test_a_failed_run_is_finished_in_its_session_and_repairs_its_routine(client, site, record, finish):
    page = "<form action=/found><input name=q aria-label=Item><button>%s</button></form>"
    site.page("<h1>Found</h1>", "/found")
    actions = [{"type": "fill", "selector": "input", "text": "mug"}, {"type": "click", "selector": "button"}]
    routine = record(site.page(page % "Find", "/shop"), *actions, params={"item": "mug"})
    routine.steps[2].timeout_ms = 1
    client.routines.update(routine, steps=routine.steps)
    site.page(page % "Look up", "/shop")
    run = finish(routine, {"item": "lamp"}, keep_open=True)
    with client.sessions.get(run.session_id) as session:
        session.click("button")
        assert client.runs.repair(run.id).version == 3
    assert finish(routine, {"item": "vase"}).url == f"{site.origin}/found?q=vase"
    eventually(lambda: not list(client.sessions.list(status="running")))


async def test_the_mcp_tools_save_list_run_and_fork(stack, workspace, site):
    async with AsyncCellwright(url=stack.url, api_key=workspace.api_key) as client:
        context = Context(client)
        session = await client.sessions.create(site.page("<input oninput='out.textContent = value'><p id=out>"))
        await session.fill("input", "mug")
        await session.act([{"type": "extract", "selector": "#out"}])
        await Routines(do="save", routine="Echo", session=session.id, params={"item": "mug"}).run(context)
        assert "takes item" in (await Routines(do="list").run(context))[0]
        (ran,) = await Routines(do="run", routine="Echo", params={"item": "lamp"}).run(context)
        assert 'Output result: "lamp"' in ran
        assert "textbox" in (await Fork(session=session.id).run(context))[0]
