"""Extensions in real browsers: Docker cells, and the process runtime's sandboxes."""

import json

import pytest
from aiohttp import web

from cellwright import CellwrightError
from tests.extensions.packing import extension, marker
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually

pytestmark = pytest.mark.slow

OWN_SITE = {"allow_domains": ["127.0.0.1"]}


@pytest.fixture(params=["stack", "docker_stack"])
def owner(request):
    """The SDK with an admin's key, on each runtime."""
    stack = request.getfixturevalue(request.param)
    return stack.sdk(stack.new_workspace().admin_key)


@pytest.fixture
def admin_sdk(stack, workspace):
    return stack.sdk(workspace.admin_key)


def test_it_runs_in_its_own_session_alone_and_keeps_to_the_policy(owner, site):
    allowed, refused = site.page("", "/allowed"), site.page("", "/refused", other=True)
    attempts = f"""
        const attempt = (url) => fetch(url, {{mode: 'no-cors'}}).catch(() => 0);
        const socket = (url) => new Promise((done) => (new WebSocket(url.replace('http', 'ws')).onerror = done));
        const both = () => attempt('{refused}').then(() => socket('{refused}')).then(() => attempt('{allowed}'));
    """
    script = "both().then(() => chrome.runtime.sendMessage('')).then((id) => (document.title = id))"
    worker = f"""
        const started = both().then(async () => {{
            await chrome.proxy.settings.set({{value: {{mode: 'direct'}}}});
            await attempt('{refused}');
            await attempt('{refused.replace("localhost", "127.0.0.1")}');
            await chrome.proxy.settings.clear({{}});
        }});
        chrome.runtime.onMessage.addListener((_, __, reply) => (started.then(() => reply(chrome.runtime.id)), true));
    """
    made = owner.extensions.upload(extension(attempts + script, attempts + worker, permissions=["proxy"]))
    page = site.page("<title>Plain</title>")
    with owner.sessions.create(extensions=[made.id], policy=OWN_SITE) as session:
        assert (session.info.browser, session.info.extensions) == ("full", [made.id])
        with RawCdp(session.cdp_url) as cdp:
            [target] = eventually(lambda: workers(cdp))
            inside = cdp.attach(target["targetId"])
            eventually(lambda: cdp.evaluate(inside, "started.then(() => true)") is True)
        assert len(site.hits("/allowed")) == 1
        session.navigate(page)
        eventually(lambda: session.evaluate("document.title") == made.chromium_id)
        assert len(site.hits("/allowed")) == 2

        with owner.sessions.create(page, browser="full", policy=OWN_SITE) as other, RawCdp(other.cdp_url) as cdp:
            assert workers(cdp) == []
            assert cdp.call("Extensions.getExtensions")["extensions"] == []
            assert other.evaluate("document.title") == "Plain"
    assert (len(site.hits("/allowed")), site.hits("/refused")) == (2, [])


def workers(cdp):
    return [target for target in cdp.call("Target.getTargets")["targetInfos"] if target["type"] == "service_worker"]


def test_two_blockers_each_keep_their_rules(owner, site):
    def blocker(path):
        rules = [{"id": 1, "action": {"type": "block"}, "condition": {"urlFilter": path}}]
        resources = {"rule_resources": [{"id": "rules", "enabled": True, "path": "rules.json"}]}
        fields = {"permissions": ["declarativeNetRequest"], "declarative_net_request": resources}
        return owner.extensions.upload(extension(files={"rules.json": rules}, **fields)).id

    urls = [site.page("", path) for path in ("/advert", "/tracker", "/article")]
    fetches = f"Promise.all({json.dumps(urls)}.map((url) => fetch(url).then(() => 'got', () => 'blocked')))"
    with owner.sessions.create(urls[2], extensions=[blocker("/advert"), blocker("/tracker")]) as session:
        assert session.evaluate(fetches) == ["blocked", "blocked", "got"]


def test_a_welcome_tab_does_not_take_the_agents_place(admin_sdk, site):
    worker = f"chrome.runtime.onInstalled.addListener(() => chrome.tabs.create({{url: '{site.page('Welcome')}'}}))"
    made = admin_sdk.extensions.upload(extension(worker=worker))
    page = site.page("<title>Work</title><button onclick=\"document.title = 'Done'\">Go</button>")
    with admin_sdk.sessions.create(page, extensions=[made.id]) as session:
        eventually(lambda: len(session.act([]).tabs) == 2)
        assert session.click("button").title == "Done"
        assert session.screenshot()
        assert session.act([{"type": "new_tab", "url": site.page("<title>Next</title>")}]).title == "Next"


def test_one_that_chromium_refuses_fails_the_create_with_its_reason(admin_sdk):
    made = admin_sdk.extensions.upload(extension(content_scripts=[{"matches": ["<all_urls>"], "js": ["gone.js"]}]))
    with pytest.raises(CellwrightError, match=r"invalid_extension: .*gone\.js"):
        admin_sdk.sessions.create(extensions=[made.id])
    assert list(admin_sdk.sessions.list(status="running")) == []


def test_it_counts_as_scripts_for_the_vault(admin_sdk, admin, site):
    made, page = admin_sdk.extensions.upload(marker()), site.page("<input type=password>")
    login = {"name": "bank", "origins": [site.origin], "fields": {"password": "correct horse"}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    with admin_sdk.sessions.create(page, extensions=[made.id]) as session:
        with pytest.raises(CellwrightError, match="could read the value"):
            session.fill_credential("input", "bank", "password")
        with session.fork() as fork:
            assert fork.act([]).title == "Marked"

    with admin_sdk.sessions.create(page, profile="bank") as session:
        session.fill_credential("input", "bank", "password")
    with pytest.raises(CellwrightError, match="has had a vault fill"):
        admin_sdk.sessions.create(profile="bank", extensions=[made.id])


def test_a_session_wakes_with_its_extension_although_that_was_deleted(admin_sdk, admin, site):
    made = admin_sdk.extensions.upload(marker())
    with admin_sdk.sessions.create(site.page(""), extensions=[made.id]) as session:
        session.sleep()
        admin_sdk.extensions.delete(made.id)
        assert session.act([]).title == "Marked"
        session.sleep()
        admin.patch("/v1/workspace", json={"policy": {"approvals": "all"}}).raise_for_status()
        with pytest.raises(CellwrightError, match="extensions_not_allowed"):
            session.act([])


def test_the_full_browser_signs_in_by_http_and_blocks_icons_with_images(admin_sdk, site):
    async def guarded(request):
        if "Authorization" in request.headers:
            return web.Response(text="<title>Welcome</title>", content_type="text/html")
        return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="Staff"'})

    admin_sdk.credentials.create("staff", origins=[site.origin], fields={"username": "ada", "password": "hunter2-x"})
    with admin_sdk.sessions.create(browser="full", policy={"block_resources": ["image"]}) as session:
        assert session.navigate(site.route(guarded)).challenge.realm == "Staff"
        assert session.authenticate("staff").title == "Welcome"
        eventually(lambda: any("favicon" in request.url for request in session.network().data))
    assert site.hits("/favicon.ico") == []


def test_raw_cdp_loads_none(client):
    with client.sessions.create(browser="full") as session, RawCdp(session.cdp_url) as cdp:
        reply = cdp.reply(cdp.post("Extensions.loadUnpacked", {"path": "/exchange/0/uploads/named"}))
    assert "an admin uploads" in reply["error"]["message"]


def test_an_extension_dials_its_sessions_cdp_url_and_a_page_cannot(admin_sdk, site):
    made = admin_sdk.extensions.upload(extension(worker="self.ready = true"))
    dial = """new Promise((done) => {
        const socket = (self.socket = new WebSocket('%s'));
        socket.onopen = () => socket.send(JSON.stringify({id: 1, method: 'Tethering.bind'}));
        socket.onmessage = (event) => done(event.data);
        socket.onerror = () => done('failed');
    })"""
    with admin_sdk.sessions.create(site.page(""), extensions=[made.id], policy=OWN_SITE) as session:
        with RawCdp(session.cdp_url) as cdp:
            worker = cdp.attach(eventually(lambda: workers(cdp))[0]["targetId"])
            assert "Cellwright refuses" in cdp.evaluate(worker, dial % session.cdp_url)
            inside = cdp.evaluate(worker, "socket.url")
            assert "ticket" not in inside
            assert [cdp.evaluate(cdp.attach(), dial % url) for url in (session.cdp_url, inside)] == ["failed"] * 2
        with RawCdp(session.cdp_url) as cdp:
            worker = cdp.attach(workers(cdp)[0]["targetId"])
            eventually(lambda: cdp.evaluate(worker, "socket.readyState === WebSocket.CLOSED"))
            assert cdp.evaluate(worker, dial % inside) == "failed"


def test_the_full_browser_calls_nobody_and_downloads_a_pdf(client, site):
    """The site is the session's upstream proxy, so it sees every request."""

    async def pdf(_request):
        return web.Response(body=b"%PDF-1.4", content_type="application/pdf")

    form = f"<textarea></textarea><input type=password><a href={site.route(pdf, '/a.pdf')}>Get</a>"
    with client.sessions.create(site.page(form, "/form"), browser="full", proxy=site.origin) as session:
        assert session.evaluate("navigator.plugins.length > 0 || 'chrome' in window")
        session.type("speling", "textarea")
        session.fill("input", "a password")
        session.click("a")
        eventually(lambda: [file.name for file in session.files() if file.status == "complete"] == ["a.pdf"])
    assert {(seen.method, seen.host) for seen in site.requests} == {("GET", "127.0.0.1")}


def test_it_outlives_a_restart_of_the_node_and_goes_with_up(make_stack, site):
    stack = make_stack(env={"CELLWRIGHT_WARM_FULL": "1"})
    eventually(lambda: list((stack.data / "node" / "full").iterdir()))
    owner = stack.sdk(stack.admin_key)
    session = owner.sessions.create(extensions=[owner.extensions.upload(marker()).id])
    stack.kill("node")
    assert session.navigate(site.page("")).title == "Marked"
    stack.stop()
    assert list((stack.data / "node" / "full").iterdir()) == []


def test_a_node_that_lacks_the_programs_says_so(make_stack, tmp_path):
    absent = str(tmp_path / "absent")
    stack = make_stack(env={"CELLWRIGHT_FULL_BROWSER_PATH": absent, "CELLWRIGHT_CHROMEDRIVER_PATH": absent})
    with pytest.raises(CellwrightError, match=r"not_installed: .*no full Chromium.*cellwright setup"):
        stack.sdk().sessions.create(browser="full")
    reply = stack.http().post(f"{stack.sdk().sessions.create().webdriver_url}/session", json={"capabilities": {}})
    assert "no ChromeDriver" in reply.json()["value"]["message"]


def test_an_unsealed_browser_has_none(make_stack):
    stack = make_stack("--unsealed", warm=0)
    owner = stack.sdk(stack.admin_key)
    with pytest.raises(CellwrightError, match=r"extensions_not_allowed: .*not sealed"):
        owner.sessions.create(extensions=[owner.extensions.upload(marker()).id])
