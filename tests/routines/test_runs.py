"""Runs: their secrets, results, rights and ends."""

import json

import pytest
from aiohttp import web

from cellwright import CellwrightError
from tests.business.people import member_of
from tests.harness.waiting import eventually

SIGN_IN = """<form method=post action=/in><label>User <input name=u></label>
<label>Password <input name=p type=password></label><button>Sign in</button></form>"""


def visits(site, *paths):
    return [{"type": "navigate", "url": site.page("", path)} for path in paths]


def slow_steps(site):
    return [*visits(site, "/first"), {"type": "wait", "ms": 2000}, *visits(site, "/second")]


def test_a_password_is_in_no_routine_and_no_run(stack, client, site, record, finish):
    site.page("<button>Sign out</button>", "/in")
    routine = record(
        site.page(SIGN_IN, "/login"),
        {"type": "fill", "selector": "[name=u]", "text": "ada"},
        {"type": "fill", "selector": "[name=p]", "text": "first-s3cret"},
        {"type": "click", "selector": "button"},
        params={"user": "ada", "pw": "first-s3cret"},
    )
    assert [(p.name, p.sensitive, p.example) for p in routine.params] == [("user", False, "ada"), ("pw", True, None)]
    echo = {"type": "evaluate", "expression": "'is ' + {{pw}}", "output": "echo"}
    client.routines.update(routine.id, steps=[*routine.steps, echo])

    run = finish(routine, {"user": "bob", "pw": "second-s3cret"})
    assert site.hits("/in")[-1].body == b"u=bob&p=second-s3cret"
    assert (run.params, run.outputs) == ({"user": "bob", "pw": None}, {"echo": "is [redacted]"})
    assert stack.sql("SELECT sealed FROM runs WHERE id = :id", id=run.id) == [(None,)]
    assert "s3cret" not in str([stack.sql("SELECT * FROM runs"), stack.sql("SELECT * FROM routines")])
    assert "s3cret" not in stack.log.read_text()

    # With a saved login the form is not there, and "Sign out" is no stand-in for "Sign in".
    site.page("<button onclick=\"fetch('/out')\">Sign out</button>", "/login")
    optional = [step.model_copy(update={"optional": True, "timeout_ms": 1}) for step in routine.steps[1:]]
    client.routines.update(routine.id, steps=[routine.steps[0], *optional])
    run = finish(routine, {"user": "bob", "pw": "x"})
    assert [step.status for step in run.steps] == ["succeeded", "skipped", "skipped", "skipped"]
    assert (run.status, site.hits("/out")) == ("succeeded", [])


def test_downloads_tabs_and_the_webhook(client, admin, site, record, finish):
    async def report(_request):
        return web.Response(body=b"a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})

    popup = site.page(f"<a href={site.route(report)}>Export</a>")
    routine = record(
        site.page(f"<title>Home</title><a href={popup} target=_blank>Reports</a>"),
        {"type": "click", "selector": "a"},
        {"type": "switch_tab", "tab": "t2"},
        {"type": "click", "selector": "a"},
        {"type": "switch_tab", "tab": "t1"},
        {"type": "evaluate", "expression": "document.title"},
    )
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": ["run.succeeded"]}).raise_for_status()
    run = finish(routine)
    assert (run.outputs, [file.name for file in run.downloads]) == ({"result": "Home"}, ["report.csv"]), run.error
    assert admin.get(f"/v1/sessions/{run.session_id}").json()["status"] == "closed"
    assert eventually(lambda: admin.get(f"/v1/sessions/{run.session_id}/files/{run.downloads[0].id}").content == b"a,b")
    assert json.loads(eventually(lambda: site.hits("/hook"))[0].body)["data"]["id"] == run.id
    assert [each.id for each in client.runs.list(routine_id=routine.id, status="succeeded")] == [run.id]

    with client.sessions.create() as session:  # Here the run's tabs have other ids than they had.
        session.new_tab()
        assert finish(routine, session_id=session.id).outputs == {"result": "Home"}
        assert session.refresh().status == "running"


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ({}, "session_id or steps"),
        ({"steps": [{"type": "click", "ref": "e3"}]}, "step 1: a ref"),
        ({"steps": [{"type": "back"}, {"type": "fill", "selector": "a"}]}, "step 2: fill.text"),
        ({"steps": [{"type": "back"}], "params": {"city": "Paris"}}, "no step has city"),
    ],
)
def test_a_bad_routine_is_refused(api, body, names):
    reply = api.post("/v1/routines", json={"name": "Bad", **body})
    assert (reply.status_code, names in reply.json()["detail"]) == (400, True), reply.text


def test_bad_parameters_are_refused(client):
    routine = client.routines.create("Go", steps=[{"type": "navigate", "url": "{{where}}"}])
    for params, names in (({}, "value for where"), ({"were": "x"}, "no were"), ({"where": "file:///x"}, "only http")):
        with pytest.raises(CellwrightError, match=names):
            client.routines.start(routine.id, params)


def test_a_run_queues_until_there_is_room(stack, site):
    sdk = stack.sdk(stack.new_workspace(max_sessions=1).api_key)
    routine = sdk.routines.create("Go", steps=visits(site, "/page"))
    with sdk.sessions.create(tier="shared"):
        run = sdk.routines.start(routine.id, session={"tier": "shared"})
        eventually(lambda: stack.sql("SELECT 1 FROM tasks WHERE subject = :id AND attempts > 1", id=run.id), 30)
        assert sdk.runs.get(run.id).status == "queued"
    assert sdk.runs.wait(run.id, timeout_s=30).status == "succeeded"


def test_the_keys_policy_holds_and_revoking_it_stops_the_run(stack, admin, client, site):
    def run_with(**options):
        scopes = ["sessions:read", "sessions:write", "routines:write"]
        key = admin.post("/v1/keys", json={"name": "k", "scopes": scopes, **options}).json()
        return key, stack.sdk(key["key"]).routines.start(routine.id)

    routine = client.routines.create("Slow", steps=slow_steps(site))
    _, run = run_with(policy={"allow_domains": ["example.com"]})
    assert client.runs.wait(run.id).error.code == "blocked"

    key, run = run_with()
    eventually(lambda: site.hits("/first"))
    admin.delete(f"/v1/keys/{key['id']}").raise_for_status()
    assert (client.runs.wait(run.id).error.code, site.hits("/second")) == ("unauthorized", [])


def test_a_persons_run_outlives_their_sign_out_and_can_be_cancelled(stack, workspace, client, site):
    person = member_of(stack, workspace.id, "member")
    routine = client.routines.create("Slow", steps=slow_steps(site))
    kept, cancelled = (person.post(f"/v1/routines/{routine.id}/runs").json()["id"] for _ in range(2))
    person.post("/v1/auth/signout").raise_for_status()
    eventually(lambda: len(site.hits("/first")) == 2)
    session_id = client.runs.cancel(cancelled).session_id
    run = client.runs.wait(kept)
    assert (run.status, run.started_by) == ("succeeded", person.user_id)
    eventually(lambda: client.sessions.get(session_id).info.status == "closed")
    assert (client.runs.get(cancelled).error.code, len(site.hits("/second"))) == ("cancelled", 1)


@pytest.mark.parametrize(("decision", "status", "hits"), [("approve", "succeeded", 1), ("deny", "failed", 0)])
def test_a_run_waits_for_its_reviewer(client, admin, site, decision, status, hits):
    url = site.page("<button onclick=\"fetch('/deleted')\">Delete account</button>")
    steps = [
        {"type": "navigate", "url": url},
        {"type": "click", "target": {"role": "button", "name": "Delete account"}},
    ]
    routine = client.routines.create("Delete", steps=steps)
    run = client.routines.start(routine.id, session={"policy": {"approvals": "destructive"}})
    approval_id = eventually(lambda: client.runs.get(run.id).approval_id)
    assert (client.runs.get(run.id).status, site.hits("/deleted")) == ("waiting", [])
    admin.post(f"/v1/approvals/{approval_id}/{decision}").raise_for_status()
    assert (client.runs.wait(run.id, timeout_s=20).status, len(site.hits("/deleted"))) == (status, hits)


@pytest.mark.slow
def test_a_run_that_is_cut_off_is_reported_and_not_repeated(make_stack, site):
    stack = make_stack()
    sdk = stack.sdk()
    steps = [*visits(site, "/first"), {"type": "wait", "ms": 60_000}, *visits(site, "/second")]
    run = sdk.routines.start(sdk.routines.create("Slow", steps=steps).id)
    eventually(lambda: sdk.runs.get(run.id).steps)
    stack.kill("jobs")
    run = sdk.runs.wait(run.id, timeout_s=40)
    assert (run.status, run.error.code, run.error.step) == ("failed", "interrupted", 1)
    assert (len(site.hits("/first")), site.hits("/second")) == (1, [])
    eventually(lambda: sdk.sessions.get(run.session_id).info.status == "closed")
