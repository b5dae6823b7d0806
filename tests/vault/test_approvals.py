import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cellwright_core.domains.approvals.tables import approvals
from cellwright_node.guards.risk import Consequences, reason_to_hold
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.policy import Policy
from tests.harness.waiting import eventually
from tests.interfaces.test_mcp import call, connect
from tests.live.viewers import Viewer
from tests.page.helpers import ref
from tests.vault.bank import LOGIN, fill, leaks

DESTRUCTIVE = {"approvals": "destructive"}
SHOP = """<script>done = () => void fetch("/done")</script>
<form onsubmit="done(); return false"><input id=amount aria-label=Amount style="position: fixed; top: 200px">
<input type=hidden name=getAttribute><input type=hidden name=elements><input type=hidden name=matches>
<div id=wrap style="position: fixed; top: 0; left: 0"><button id=pay accesskey=p>Pay now</button></div></form>
<div style="margin-top: 60px"><div><div id=chat contenteditable onkeydown="event.key == 'Enter' && done()">.</div>
<button>Send</button></div></div><button id=bin class=icon-trash onclick=done()>&#128465;</button>
<select id=bulk onchange=done()><option>Keep<option>Delete all</select>
<div role=dialog>Delete this project? <button id=yes onclick=done()>Yes</button></div>
<button id=next onclick="document.title = 'next'">Next</button>
<button id=ask onclick="confirm('Transfer it all?') && done()">Go</button>"""
PAY = {"type": "click", "selector": "#pay"}
TRIGGERS = [
    [PAY],
    [{"type": "click", "x": 20, "y": 10}],
    [{"type": "click", "selector": "#wrap"}],
    [{"type": "press", "selector": "#amount", "key": "Enter"}],
    [{"type": "key_down", "selector": "#pay", "key": "Return"}],
    [{"type": "press", "selector": "#pay", "key": "Space"}],
    [{"type": "type", "selector": "#amount", "text": "12\n"}],
    [{"type": "type", "selector": "#amount", "text": "\t "}],
    [{"type": "type", "selector": "#chat", "text": "hello there\n"}],
    [{"type": "drag", "from": {"x": 20, "y": 10}, "to": {"x": 22, "y": 10}}],
    [{"type": "click", "selector": "#bin"}],
    [{"type": "click", "selector": "#yes"}],
    [{"type": "select", "selector": "#bulk", "options": ["delete all"]}],
    [{"type": "click", "selector": "#ask"}, {"type": "dialog"}],
    [{"type": "evaluate", "expression": "done()"}],
]


def held(session, *actions):
    step = session.act(actions)
    assert step.approval, (actions, step)
    assert step.failure.code == "approval_required"
    return step.approval.id


def refusal(decide, approval):
    with pytest.raises(CellwrightError) as raised:
        decide(approval)
    return raised.value.code


def test_however_it_is_triggered_it_is_held_and_then_runs_once(start, boss, site):
    session = start(SHOP, policy=DESTRUCTIVE)
    assert session.click("#next").title == "next"
    session.type("a b", "#amount")
    by_ref = [{"type": "click", "ref": ref(session.snapshot(), "Pay now")}]
    for count, actions in enumerate([by_ref, *TRIGGERS]):
        approval = held(session, *actions)
        assert len(site.hits("/done")) == count, actions
        assert boss.approvals.approve(approval).step.ok, actions
        assert boss.approvals.approve(approval).status == "approved"
        assert len(site.hits("/done")) == count + 1, actions
    held(session, {"type": "hover", "selector": "#pay"}, {"type": "mouse_down"})
    held(session, {"type": "press", "selector": "#amount", "key": "Alt+p"})
    held(session, {"type": "upload", "selector": "#pay", "files": []})
    held(session, {"type": "navigate", "url": f"{site.origin}/items/3/delete"})


def test_the_reviewer_sees_it_and_the_agent_learns_the_decision(start, client, boss, admin):
    session = start(SHOP, policy=DESTRUCTIVE)
    seen = admin.get("/v1/approvals").json()["version"]
    with ThreadPoolExecutor() as pool:
        inbox = pool.submit(admin.get, "/v1/approvals", params={"seen": seen, "wait_s": 30})
        approval = held(session, {"type": "fill", "selector": "#amount", "text": "250"}, PAY, {"type": "reload"})
        [shown] = inbox.result(10).json()["data"]
        assert (shown["summary"], shown["form"]) == ('Click button "Pay now"', [["Amount", "250"]])
        assert shown["url"] == session.snapshot().url
        assert boss.approvals.screenshot(approval).startswith(b"\xff\xd8")
        waiting = pool.submit(client.approvals.wait, approval)
        boss.approvals.deny(approval, "Too much")
        assert (waiting.result(10).status, waiting.result().note) == ("denied", "Too much")
        assert refusal(boss.approvals.approve, approval) == "approval_closed"

        approval = held(session, PAY)
        waiting = pool.submit(session.wait, text="never", timeout_ms=1000)
        assert boss.approvals.approve(approval).step.ok
    entries = admin.get("/v1/audit", params={"action": "approval"}).json()["data"]
    assert [entry["action"][9:] for entry in entries] == ["approved", "requested", "denied", "requested"]


def test_no_key_decides_what_its_family_raised(stack, boss, site):
    made = stack.sdk(boss.keys.create("made", scopes=["sessions:read", "sessions:write", "approvals:decide"]).key)
    approval = held(made.sessions.create(site.page(SHOP), tier="shared", policy=DESTRUCTIVE), PAY)
    assert {refusal(sdk.approvals.approve, approval) for sdk in (made, boss)} == {"own_approval"}


@pytest.mark.parametrize(
    "change",
    ["amount.value = 9", "pay.textContent = 'Pay more'", "pay.replaceWith(pay.cloneNode(true))", "location.reload()"],
)
def test_it_is_void_once_the_page_has_changed(start, boss, site, change):
    watcher = f"""<script>timer = setInterval(async () => {{ if ((await fetch("/change")).ok && !sessionStorage.x) {{
        sessionStorage.x = 1; {change}; fetch("/changed") }} }}, 50)</script>"""
    approval = held(start(SHOP + watcher, policy=DESTRUCTIVE), PAY)
    site.page("", "/change")
    eventually(lambda: site.hits("/changed") or boss.approvals.get(approval).status == "void")
    assert refusal(boss.approvals.approve, approval) == "approval_void"
    assert (boss.approvals.get(approval).status, site.hits("/done")) == ("void", [])


def test_it_is_void_once_the_agent_has_acted_or_the_session_has_ended(start, boss):
    session = start(SHOP, policy=DESTRUCTIVE)
    approval = held(session, PAY)
    session.wait(ms=1)
    assert boss.approvals.get(approval).status == "pending"
    session.click("#next")
    assert boss.approvals.get(approval).status == "void"
    approval = held(session, PAY)
    session.close()
    assert refusal(boss.approvals.approve, approval) == "approval_void"


def test_it_waits_while_a_person_has_control_and_is_void_once_they_touch_the_page(start, boss):
    session = start(SHOP, policy=DESTRUCTIVE)
    approval = held(session, PAY)
    with closing(Viewer(boss.live.create(session.id, control=True).url)) as person:
        person.take_over()
        assert refusal(boss.approvals.approve, approval) == "human_in_control"
        assert boss.approvals.get(approval).status == "pending"
        person.click(600, 500)
        assert boss.approvals.wait(approval, timeout_s=15).status == "void"


def test_webhooks_tell_of_it_and_the_queue_is_bounded(stack, start, boss, site):
    boss.webhooks.create(site.page("", "/hook", other=True), events=["approval.requested", "approval.decided"])
    session = start(SHOP, policy=DESTRUCTIVE)
    approval = boss.approvals.deny(held(session, PAY)).id
    eventually(lambda: {json.loads(hit.body)["data"]["status"] for hit in site.hits("/hook")} == {"pending", "denied"})
    with stack.db.engine.begin() as conn:
        row = conn.execute(approvals.select().where(approvals.c.id == approval)).mappings().one()
        conn.execute(approvals.insert(), [{**row, "id": new_id("apr"), "status": "pending"} for _ in range(100)])
    assert refusal(session.act, [PAY]) == "too_many_approvals"


def test_a_slow_reviewer_keeps_the_session_alive_and_expiry_is_no_denial(stack, start, boss):
    session = start(SHOP, policy=DESTRUCTIVE | {"idle_timeout_s": 1})
    approval = held(session, PAY)
    witness = start(SHOP, policy={"idle_timeout_s": 2})
    eventually(lambda: witness.refresh().end_reason == "idle_timeout")
    assert (boss.approvals.get(approval).status, session.refresh().status) == ("pending", "running")
    stack.sql("UPDATE approvals SET expires_at = created_at WHERE id = :id", id=approval)
    assert boss.approvals.get(approval).status == "expired"
    assert refusal(boss.approvals.approve, approval) == "approval_closed"
    eventually(lambda: session.refresh().end_reason == "idle_timeout")


def test_all_holds_whatever_changes_something(start, client, boss, site, credential):
    session = start(SHOP + LOGIN, policy={"approvals": "all"}, record=True)
    assert session.act([{"type": "scroll", "dy": 5}, {"type": "hover", "selector": "#next"}]).ok
    page = site.page("<title>Second</title>")
    typing = [{"type": "fill", "selector": "#pass", "text": "hunter22"}, {"type": "type", "text": "a"}]
    for action in [
        *typing,
        fill("#pass", "password"),
        {"type": "click", "selector": "#next"},
        {"type": "navigate", "url": page},
    ]:
        approval = boss.approvals.approve(held(session, action))
        assert approval.step.ok
        assert "hunter22" not in approval.model_dump_json()
    assert approval.step.title == "Second"

    # With a login at stake, the first page is held too.
    [first] = boss.approvals.list(session_id=session.fork().id)
    assert boss.approvals.approve(first.id).step.title == "Second"
    client.sessions.create(profile={"name": "p"}, tier="shared").close()
    assert client.scrape(page, policy={"approvals": "all"}).title == "Second"
    with pytest.raises(CellwrightError, match="approval_required"):
        client.scrape(page, policy={"approvals": "all"}, profile={"name": "p"})


async def test_a_model_finds_a_credential_and_waits_for_its_approval(stack, workspace, start, boss, credential):
    boss.credentials.update("bank", require_approval=True)
    session = start(LOGIN)
    async with connect(stack, workspace.api_key) as model:
        assert '"Bank": api_token, password, totp, username' in await call(model, "credentials")
        said = await call(model, "act", session=session.id, actions=[fill("#pass", "password")], fails=True)
        [approval] = boss.approvals.list()
        assert approval.id in said
        assert boss.credentials.get("bank").last_used_at is None
        boss.approvals.approve(approval.id)
        assert "••••••••" in await call(model, "await_approval", approval=approval.id)


@pytest.mark.slow
def test_an_approval_and_the_vaults_rules_outlive_a_replica_and_a_node(make_stack, site):
    stack = make_stack("--trust-cdp", replicas=2)
    boss, agent = stack.sdk(stack.admin_key, replica=1), stack.sdk()
    boss.credentials.create("bank", origins=[site.origin], fields={"password": "Zq7xK-wRt5mPa"})
    framed = site.page(SHOP, other=True)
    page = site.page(
        f"{LOGIN}<iframe src={framed}></iframe><script>pass.oninput = () => location.hash = pass.value</script>"
    )
    plain = agent.sessions.create(page)
    url = plain.cdp_url
    plain.fill_credential("#pass", "bank", "password")
    session = agent.sessions.create(page, policy=DESTRUCTIVE)
    session.fill_credential("#pass", "bank", "password")
    approval = held(session, {"type": "click", "ref": ref(session.snapshot(), "Pay now")})
    stack.kill("api-0")
    stack.kill("node")
    step = boss.approvals.approve(approval).step
    assert step.ok
    assert step.url.endswith("#[redacted]")
    assert not leaks(step.model_dump_json().encode())
    eventually(lambda: len(site.hits("/done")) == 1)
    assert (
        boss.sessions.attach(plain.id).act([{"type": "evaluate", "expression": "1"}]).failure.code == "scripts_conflict"
    )
    version = stack.http(replica=1).get(f"{plain.path}/cdp/json/version?{url.partition('?')[2]}")
    assert version.json()["code"] == "scripts_conflict"


@pytest.mark.parametrize(
    ("consequences", "is_held"),
    [
        *(
            (Consequences([words]), True)
            for words in ["PLACE YOUR ORDER", "De\u200blete", "Löschen", "deleteAccount", "立即购买"]
        ),
        *((Consequences([words]), False) for words in ["Order history", "PayPal help", "Sign in", "Posts", "Sender"]),
        (Consequences(["Yes"], question="Delete it?"), True),
        (Consequences(["No"], question="Delete it?"), False),
        (Consequences(urls=["https://a.test/item?action=delete"]), True),
        (Consequences(urls=["https://pay.test/how-to-delete-a-file?q=buy"]), False),
        (Consequences(["Launch  the Rocket!"]), True),
    ],
)
def test_what_counts_as_destructive(consequences, is_held):
    policy = Policy(approvals="destructive", approval_patterns=["deploy|launch * rocket"])
    assert bool(reason_to_hold(policy, consequences)) == is_held


@pytest.mark.parametrize("approvals", ["destructive", "all"])
def test_each_click_of_a_double_click_is_judged(start, boss, approvals):
    session = start(
        """<style>button { position: fixed; width: 200px }</style><title>-</title>
        <button id=pay style="top: 99px" ondblclick="document.title += ' paid'">Pay</button>
        <button onclick="document.title += ' deleted'">Delete</button>
        <button id=more onclick="this.remove()">More</button>""",
        policy={"approvals": approvals},
    )
    approval = held(session, {"type": "click", "selector": "#more", "count": 2})
    if approvals == "all":
        approval = boss.approvals.approve(approval).step.approval.id
    assert (boss.approvals.get(approval).target["name"], session.snapshot().title) == ("Delete", "-")
    assert boss.approvals.approve(approval).step.title == "- deleted"
    step = boss.approvals.approve(held(session, {"type": "click", "selector": "#pay", "count": 2})).step
    assert (step.ok, step.title) == (True, "- deleted paid")
