import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from cellwright import ActionError, CellwrightError
from tests.harness.bundles import recorded_events
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually
from tests.sleep.shop import SHOP, assert_is_back, shop_in

FORM = """<body style="height: 3000px"><form>
<label>Name <input name=name value=Ada></label><label>Password <input type=password name=password></label>
<label>Size <select name=size><option>S<option>M</select></label><label><input type=checkbox name=gift> Gift</label>
</form><div contenteditable aria-label=Letter></div><iframe src="{frame}"></iframe>
<div id=list style="height: 50px; overflow: auto"><p style="height: 900px">Long</p></div>"""


@pytest.mark.parametrize("options", [{}, {"record": False, "tier": "shared"}])
def test_a_session_wakes_with_its_cart_and_its_draft_and_says_so_once(stack, workspace, client, site, options):
    session = shop_in(client, site.page(SHOP), **options)
    old_ref = re.search(r"\[ref=(e\d+)]", session.snapshot().snapshot)[1]
    assert session.sleep().status == session.sleep().status == "sleeping"
    assert [found.id for found in client.sessions.list(status="sleeping")] == [session.id]
    assert session.refresh().status == "sleeping"
    assert not stack.redis.zcard(f"cw:slots:workspace:{workspace.id}")
    eventually(lambda: not (stack.data / "node" / "sessions" / session.id).exists())

    page = assert_is_back(stack.sdk(workspace.api_key, replica=1).sessions.attach(session.id))
    assert (page.woke, page.not_restored) == (True, [])
    assert not session.snapshot().woke
    with pytest.raises(ActionError, match="stale_ref"):
        session.click(old_ref)
    assert session.click("button").results[0].seq == 5


def test_a_site_that_sends_the_woken_tab_elsewhere_keeps_its_storage(client, site):
    elsewhere, leads_away = site.page("Sign in", other=True), []

    async def shop(_request):
        if leads_away:
            raise web.HTTPFound(leads_away.pop())
        return web.Response(text=SHOP, content_type="text/html")

    session = shop_in(client, site.route(shop))
    session.sleep()
    leads_away.append(elsewhere)
    assert session.snapshot().url == elsewhere
    session.sleep()
    assert "Cart: 1 " in session.navigate(site.page(SHOP)).snapshot


def test_storage_that_a_woken_page_changes_or_clears_stays_so(client, site):
    session = client.sessions.create(site.page("<script>localStorage.loads = +(localStorage.loads ?? 0) + 1</script>"))
    session.evaluate("localStorage.token = '\\ud800\"'")
    session.sleep()
    assert session.evaluate("[localStorage.loads, localStorage.token === '\\ud800\"']") == ["2", True]
    session.evaluate("localStorage.clear()")
    session.reload()
    assert session.evaluate("({...localStorage})") == {"loads": "1"}


def test_tabs_fields_and_scrolling_come_back_and_a_password_does_not(client, site):
    frame = site.page("<input name=inner>", other=True)
    session = client.sessions.create(site.page("First"))
    session.new_tab(site.page("Second"))
    session.new_tab(site.page(FORM.format(frame=frame)))
    session.new_tab(site.page("Fourth"))
    session.close_tab("t1")
    session.switch_tab("t3")
    for selector, text in {
        "[name=name]": "Grace Ж",
        "[name=password]": "hunter2-Xy",
        "[contenteditable]": "Dear you",
    }.items():
        session.fill(selector, text)
    session.fill("[name=inner]", "In a frame")
    session.select("select", "M")
    session.check("[name=gift]")
    session.evaluate("list.scrollTop = 300, scrollTo(0, 700), new Promise(requestAnimationFrame)")
    session.sleep()

    step = session.act([], snapshot="none")
    assert [(tab.id, tab.active) for tab in step.tabs] == [("t2", False), ("t3", True), ("t4", False)]
    assert step.not_restored == ["Tab t3: the field 'Password' holds a secret, which is never kept."]
    held = "[Object.fromEntries(new FormData(document.forms[0])), scrollY, list.scrollTop]"
    assert session.evaluate(held) == [{"name": "Grace Ж", "password": "", "size": "M", "gift": "on"}, 700, 300]
    whole = session.snapshot(mode="full").snapshot
    assert "Dear you" in whole
    assert "In a frame" in whole
    assert session.new_tab().tabs[-1].id == "t5"


def test_no_form_is_sent_again_and_the_reply_says_what_is_missing(client, site):
    async def order(_request):
        return web.Response(text="Ordered", content_type="text/html")

    target = site.route(order, "/order")
    eager = f"""<form method=post action={target}><select name=size onchange="if (!window.quiet) form.submit()">
      <option>S<option>M</select><input name=a oninput="window.quiet || fetch('/order', {{method: 'PUT'}})"></form>"""
    session = client.sessions.create(site.page(f"<form method=post action={target}><button>Buy</button></form>"))
    session.click("button")
    session.new_tab(site.page(eager))
    session.evaluate("window.quiet = true")
    session.select("select", "M")
    session.fill("input", "draft")
    session.sleep()

    step = session.act([])
    assert len(site.hits("/order")) == 1
    assert step.tabs[0].url == "about:blank"
    assert "t1: it is blank, since it showed the answer to a form" in step.not_restored[0]
    assert {re.search("tried a (.+) request", note)[1] for note in step.not_restored[1:]} == {"POST", "PUT"}
    assert "draft" in step.snapshot


def test_a_draft_goes_to_its_own_row_or_is_said_to_be_lost(client, site):
    rows = ["Mug", "Pen", "Cup"]

    async def table(_request):
        cells = "".join(f"<tr><td>{name}<td><input name=count aria-label=Count>" for name in rows)
        return web.Response(text=f"<table>{cells}</table>", content_type="text/html")

    session = client.sessions.create(site.route(table))
    session.fill("tr:nth-child(1) input", "1")
    session.fill("tr:nth-child(3) input", "3")
    session.sleep()
    rows[:] = ["Pen", "Bag", "Mug"]

    assert session.act([]).not_restored == ["Tab t1: what was entered in 'Count' is not there."]
    assert session.evaluate("[...document.querySelectorAll('input')].map(field => field.value)") == ["", "", "1"]


def test_it_is_one_recording_which_is_read_and_forked_without_waking_it(client, api, site, tmp_path):
    session = shop_in(client, site.page(SHOP + "<a download=bill.txt href='data:,Paid'>Bill</a>"))
    bill = session.click("a").downloads[0]
    (tmp_path / "photo.txt").write_text("Photo")
    photo = session.add_file(tmp_path / "photo.txt")
    session.sleep()

    steps = api.get(f"/v1/sessions/{session.id}/steps").json()["data"]
    assert [step["seq"] for step in steps] == [1, 2, 3, 4]
    assert api.get(steps[-1]["picture_url"]).content.startswith(b"\xff\xd8")
    assert session.download(photo.id, tmp_path / "copy.txt").read_text() == "Photo"
    with session.fork() as fork:
        assert "Cart: 1 1" in fork.snapshot().snapshot
    assert session.refresh().status == "sleeping"

    session.click("button")
    assert {file.id for file in session.files()} == {bill.id, photo.id}
    session.sleep()
    assert (session.close().end_reason, session.info.actions) == ("closed", 5)
    events = recorded_events(api, session.id)
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    line = [event["type"] for event in events if event["type"] in ("started", "action", "slept", "woke", "closed")]
    assert line == ["started", *["action"] * 4, "slept", "woke", "action", "slept", "closed"]
    assert session.download(bill.id, tmp_path).read_text() == "Paid"


def test_callers_at_once_wake_it_once_and_a_repeated_batch_is_not_run_again(stack, workspace, client, api, site):
    session = shop_in(client, site.page(SHOP, "/shop"))
    request = {"json": {"actions": [{"type": "click", "selector": "button"}]}, "headers": {"Idempotency-Key": "once"}}
    first = api.post(f"/v1/sessions/{session.id}/actions", **request).json()
    session.sleep()

    callers = [stack.sdk(workspace.api_key, replica=n % 2).sessions.attach(session.id) for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        pages = list(threads.map(lambda caller: assert_is_back(caller, items=2), callers))
    assert sum(page.woke for page in pages) == 1
    assert len(site.hits("/shop")) == 2
    assert api.post(f"/v1/sessions/{session.id}/actions", **request).json() == first
    assert_is_back(session, items=2)


def test_an_idle_session_sleeps_unbilled_outside_the_limit_and_cdp_wakes_it(stack, site):
    workspace = stack.new_workspace(max_sessions=1)
    client = stack.sdk(workspace.api_key)
    session = shop_in(client, site.page(SHOP), on_idle="sleep", policy={"idle_timeout_s": 1})
    eventually(lambda: session.refresh().status == "sleeping")
    slept_at = session.info.slept_at
    assert (session.info.expires_at - slept_at).days == 30
    other = client.sessions.create().close()

    with RawCdp(session.cdp_url) as cdp:
        assert cdp.evaluate(cdp.attach(), "localStorage.cart") == "1"
        assert session.refresh().status == "running"
    ended = session.close()
    [(woke_at,)] = stack.sql(
        "SELECT (julianday(ended_at) - julianday(placed_at)) * 86400 FROM sessions WHERE id = :id", id=session.id
    )
    awake_s = (slept_at - ended.created_at + other.ended_at - other.created_at).total_seconds() + woke_at
    usage = eventually(lambda: (usage := client.usage.get()).sessions == 2 and usage)
    assert usage.instance_seconds == pytest.approx(awake_s, abs=0.01)


def test_a_point_from_before_the_sleep_is_stale(client, site):
    session = client.sessions.create(site.page(SHOP))
    session.sleep()
    click = [{"type": "click", "x": 20, "y": 18}]
    assert session.act(click).failure.code == "stale_ref"
    assert "Cart: 1" in session.act(click).snapshot


def test_it_does_not_sleep_under_a_cdp_client(client):
    session = client.sessions.create()
    with RawCdp(session.cdp_url), pytest.raises(CellwrightError, match=r"session_busy.*CDP client"):
        session.sleep()
    assert session.sleep().status == "sleeping"


def test_watching_does_not_wake_it_and_taking_over_does(client, admin):
    session = client.sessions.create()
    session.sleep()
    assert admin.get(f"/v1/sessions/{session.id}/control").json()["code"] == "session_sleeping"
    assert admin.post(f"/v1/sessions/{session.id}/control").json()["handoff"]
    assert session.refresh().status == "running"


def test_its_profile_is_saved_and_free_while_it_sleeps_and_is_never_overwritten(client, site):
    url = site.page(SHOP)
    session = shop_in(client, url, profile="shop")
    assert session.sleep().profile_saved
    session.click("button")
    session.sleep()
    with client.sessions.create(url, profile="shop") as other:
        assert "Cart: 3" in other.click("button").snapshot

    assert "no longer saves" in assert_is_back(session, items=2).not_restored[0]
    assert session.close().profile_saved is False
    with client.sessions.create(url, profile="shop") as reader:
        assert "Cart: 3" in reader.snapshot().snapshot


def test_its_limits_go_on_and_a_policy_that_was_tightened_meanwhile_holds(client, admin, site):
    session = shop_in(client, site.page(SHOP), policy={"max_actions": 4})
    session.sleep()
    admin.patch("/v1/workspace", json={"policy": {"block_domains": ["localhost"]}}).raise_for_status()
    with pytest.raises(ActionError, match="blocked"):
        session.navigate(site.page("Elsewhere", other=True))
    session.sleep()
    with pytest.raises(ActionError, match="action_limit"):
        session.reload()


def test_it_is_closed_after_thirty_days(stack, client):
    session = client.sessions.create()
    session.sleep()
    stack.sql("UPDATE sessions SET expires_at = slept_at WHERE id = :id", id=session.id)
    with pytest.raises(CellwrightError, match="sleep_limit"):
        session.snapshot()
    eventually(lambda: session.refresh().status == "closed")
    eventually(lambda: not list((stack.data / "storage").glob(f"*/sessions/{session.id}")))
