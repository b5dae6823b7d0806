"""A password that is typed into a page is in nothing that is stored, though the page puts it in a URL."""

import asyncio
import json
from contextlib import closing
from urllib.parse import parse_qs, quote, quote_plus, urlsplit

import pytest
from aiohttp import web

from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.workflows.recordings.sources import read_recording
from cellwright_core.workflows.recordings.states import read_state
from cellwright_node.events.typed_passwords import TypedPasswords
from tests.harness.bundles import recorded_files
from tests.harness.waiting import eventually
from tests.live.viewers import Viewer
from tests.memory.pages import files_holding

PIECE = "Zq7xKwRt5"
PASSWORD = f'{PIECE} é&/+"*~'
FORM = """<meta charset=utf-8><form action={}><input name=password type=password autofocus
style="position: fixed; left: 0; top: 0; height: 40px"><p style="margin-top: 60px"><input name=user><button>Go</button>
</form>"""
HOME = """<meta charset=utf-8>
<script>console.log(location.href); fetch('/hit?from=' + encodeURIComponent(location))</script>"""
FILL = {"type": "fill", "selector": "[type=password]", "text": PASSWORD}
ENTER = {"type": "press", "key": "Enter"}


def by_fill(session, _stack, _workspace):
    assert session.act([FILL, ENTER]).ok


def by_keys(session, _stack, _workspace):
    keys = [{"type": "press", "key": key} for key in (PASSWORD[0], "x", "Backspace")]
    assert session.act([{"type": "click", "x": 5, "y": 5}, *keys, {"type": "type", "text": f"{PASSWORD[1:]}\n"}]).ok


def by_a_person(session, stack, workspace):
    with closing(Viewer(session.live_url, key=workspace.admin_key)) as viewer:
        viewer.take_over()
        viewer.click(5, 5)
        for text in (*PASSWORD[:4], PASSWORD[4:]):
            viewer.send("text", text=text)
        viewer.send("key_down", key="Enter", code="Enter", key_code=13)
        viewer.until(lambda state: "password=" in state["tabs"][0]["url"])
        viewer.control("DELETE")


def by_playwright(session, _stack, _workspace):
    with session.playwright() as page:
        page.fill("[type=password]", PASSWORD)
        page.click("button")
        page.wait_for_url("**/home?*")


@pytest.mark.parametrize("sign_in", [by_fill, by_keys, by_a_person, by_playwright])
async def test_it_reaches_the_site_and_the_caller_and_nothing_stored(
    stack, workspace, client, api, site, plane, sign_in
):
    session = client.sessions.create(site.page(FORM.format(site.page(HOME, "/home"))))
    await asyncio.to_thread(sign_in, session, stack, workspace)
    eventually(lambda: site.hits("/hit"))
    step = session.act([{"type": "wait", "url": "password="}, {"type": "evaluate", "expression": "location.href"}])
    assert parse_qs(urlsplit(step.url).query)["password"] == [PASSWORD]
    assert step.results[1].value == step.url
    for log in ("network", "console", "steps"):
        text = api.get(f"/v1/sessions/{session.id}/{log}").text
        assert (PIECE in text, "/home?password=[redacted]&user=" in text) == (False, True), log
    assert files_holding(stack.data / "node" / "sessions", PIECE) == []
    session.close()

    assert not any(PIECE.encode() in part for part in recorded_files(api, session.id)[0])
    row = await plane.db.read(load_session, session.id)
    state = await read_recording(plane, row, lambda source: read_state(plane, row, source, "latest"))
    assert PIECE not in state.model_dump_json()
    with session.fork() as fork:
        assert fork.act([]).url == f"{site.origin}/home?user="


@pytest.mark.parametrize("way", ["in a frame", "to a popup", "in a closed root", "by a script", "in the fragment"])
def test_it_is_heard_of_wherever_it_is_typed_and_however_it_is_sent(client, api, site, way):
    form = f"<form action={site.page('Home')}><input name=f1 type=password></form>"
    html = {
        "in a frame": f"<iframe src={site.page(form, other=True)}></iframe>",
        "to a popup": form.replace("<form", "<form target=_blank"),
        "in a closed root": f"<p id=p></p><script>p.attachShadow({{mode: 'closed'}}).innerHTML = '{form}'</script>",
        "by a script": """<input type=password onchange="fetch('/api?x=' + value)">""",
        "in the fragment": """<input type=password onchange="location.hash = 'pw=' + value">""",
    }[way]
    with client.sessions.create(site.page(html), tier="shared") as session:
        assert session.act([FILL | {"text": "swordfish"}, ENTER]).ok
    stored = b"".join(recorded_files(api, session.id)[0])
    assert (b"swordfish" in stored, b"=[redacted]" in stored) == (False, True)


def test_an_ordinary_word_is_hidden_only_as_a_password_so_forks_and_routines_work(client, api, site):
    async def check(request):
        raise web.HTTPFound("/admin/?role=admin" if request.query["password"] == "admin" else "/wrong")

    site.page("<title>Site admin</title><a href=/admin/users>Users</a>", "/admin/*")
    with client.sessions.create(site.page(FORM.format(site.route(check, "/check")))) as session:
        session.act([{"type": "fill", "selector": "[name=user]", "text": "admin"}, FILL | {"text": "admin"}, ENTER])
        session.act([{"type": "wait", "url": "/admin/"}, {"type": "click", "selector": "a"}])
        session.navigate(f"{site.origin}/check?password=admin&user=admin")
    stored = b"".join(recorded_files(api, session.id)[0])
    assert b"/check?password=[redacted]&user=admin" in stored
    assert (b"password=admin" in stored, b'"Site admin"' in stored) == (False, True)
    with session.fork() as fork:
        assert fork.act([]).url == f"{site.origin}/admin/?role=admin"

    routine = client.routines.create("Sign in", session_id=session.id)
    assert routine.steps[-1].action["url"] == site.origin + "/check?password={{password}}&user=admin"
    run = client.runs.wait(client.routines.start(routine.id, {"password": "admin"}).id, timeout_s=40)
    assert (run.status, len(site.hits("/admin/users")), site.hits("/wrong")) == ("succeeded", 2, []), run.error


def test_it_is_in_no_approval_or_run(client, admin, site):
    session = client.sessions.create(
        site.page(FORM.format(site.page("<button>Delete</button>"))), policy={"approvals": "destructive"}
    )
    by_fill(session, None, None)
    routine = client.routines.create("Look", steps=[{"type": "wait", "text": "Delete"}])
    run = client.runs.wait(client.routines.start(routine.id, session_id=session.id).id, timeout_s=40)
    assert "?password=[redacted]&" in run.url
    held = session.act([{"type": "click", "selector": "button"}]).approval
    approval = admin.get(f"/v1/approvals/{held.id}").text
    assert (PIECE in approval, "?password=[redacted]&" in approval) == (False, True)


@pytest.mark.slow
def test_it_stays_hidden_after_the_node_restarts(make_stack, site):
    stack = make_stack()
    session = stack.sdk().sessions.create(url := site.page(FORM.format(site.page(HOME))))
    by_fill(session, None, None)
    stack.kill("node")
    session.act([{"type": "reload"}, {"type": "navigate", "url": url}, FILL | {"text": "An0ther-one"}, ENTER])
    session.close()
    stored = b"".join(recorded_files(stack.http(), session.id)[0])
    assert (PIECE.encode() in stored, b"An0ther" in stored, b"password=[redacted]" in stored) == (False, False, True)


def typed(*values, field=1, name="pw", in_the_open=False, into=None):
    passwords = TypedPasswords() if into is None else into
    for value in values:
        passwords.hear(json.dumps({"field": field, "value": value, "names": [name], "is_in_the_open": in_the_open}))
    return passwords


@pytest.mark.parametrize(
    ("password", "hidden_in", "left_in"),
    [
        ("admin", "/?user[password]={}&a=1", "/admin/?user=admin&next=/admin/&pw_hint=administrator"),
        ("admin", "/#p={}", "https://admin.example/admin?show_password=true"),
        ("admin", "http://ada:{}@example.com/", "http://admin@example.com:80/admin"),
        ("admin", "/?to=%2Flogin%3Fpw%3D{}%26a", "/?to=%2Fadmin%2F"),
        ("manager", "/?q=%7B%22pw%22%3A%22{}%22%7D", "/manager/?role=manager"),
        ("1234", "/?pin={}", "http://localhost:1234/items/1234?page=1234"),
        ("hunter2", "/login/ada/{}/", "http://hunter2.example/"),
        ("x1" * 64, "/?t={}and-the-rest", "/?t=x1"),
    ],
)
def test_where_a_password_is_hidden(password, hidden_in, left_in):
    passwords = typed(password)
    assert passwords.text(hidden_in.format(password)) == hidden_in.format("[redacted]").replace("and-the-rest", "")
    assert passwords.text(left_in) == left_in


def in_json_in_a_url(text):
    return quote(json.dumps(text, ensure_ascii=False)[1:-1])


@pytest.mark.parametrize("spell", [str, quote, quote_plus, lambda text: quote(quote_plus(text)), in_json_in_a_url])
def test_it_is_found_however_it_is_spelt(spell):
    assert typed(PASSWORD).text(f"/{spell(PASSWORD)}?a") == "/[redacted]?a"


def test_a_name_that_a_script_sends_it_under_is_learnt_until_the_page_moves_on():
    passwords = typed("swordfish")
    passwords.note_request("/login?x=swordfish")
    passwords.note_navigation()
    passwords.note_request("/menu?dish=swordfish")
    assert passwords.text("/?x=swordfish&dish=swordfish") == "/?x=[redacted]&dish=swordfish"


def test_a_text_that_the_page_has_in_the_open_is_hidden_only_as_a_password():
    assert typed("test-1", in_the_open=True).text("/test-1/?u=test-1&pw=test-1") == "/test-1/?u=test-1&pw=[redacted]"


def test_each_key_replaces_the_last_value_but_another_field_does_not():
    passwords = typed("h", "hu", "hux", "hu", "hunter2")
    assert list(typed("hunter22", field=2, into=passwords).all) == ["hunter2", "hunter22"]
    assert passwords.text("/strength?password=hunt") == "/strength?password=[redacted]"
