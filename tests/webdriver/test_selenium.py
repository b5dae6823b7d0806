"""The real Selenium client, against the real ChromeDriver beside a session's browser."""

import time
from contextlib import closing

import httpx
import pytest
from aiohttp import web
from browserbase import Browserbase
from selenium.common.exceptions import InvalidSessionIdException, NoSuchElementException, WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from steel import Steel
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cellwright import CellwrightError
from cellwright_node.session.cdp_clients import RECONNECT_WITHIN_S, CdpClients
from tests.extensions.packing import marker
from tests.harness.cdp import RawCdp
from tests.harness.cluster import answers, start_nginx
from tests.harness.ports import free_ports
from tests.harness.processes import browser_id_of, processes_naming
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def cells(tmp_path_factory, cell_image):
    """Docker cells behind two replicas, and nginx, which takes those in turn. Gives the stack and nginx's port."""
    folder, port = tmp_path_factory.mktemp("webdriver"), free_ports()
    env = {"CELLWRIGHT_METRICS_TOKEN": "metrics", "CELLWRIGHT_ALLOW_UPSTREAM_PROXY": "1"}
    stack = Stack(folder, runtime="docker", replicas=2, env=env)
    with closing(stack), closing(start_nginx(folder, port, [stack.port, stack.port + 1])):
        eventually(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
        yield stack, port


@pytest.fixture
def form(site):
    async def report(_request):
        return web.Response(body=b"a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})

    site.page("<title>Thanks</title><script>console.log('arrived')</script>", "/thanks")
    return site.page(
        f"""<title>Form</title><a href={site.route(report)}>Export</a>
        <form action=/thanks method=post enctype=multipart/form-data>
        <input name=who><input type=file name=cv><button>Send</button></form>"""
    )


def commands_served(stack):
    """By each replica."""
    texts = [stack.http("metrics", replica).get("/metrics").text for replica in (0, 1)]
    counted = [[line for line in text.splitlines() if line.startswith("cellwright_requests_total")] for text in texts]
    return [sum(float(line.split()[-1]) for line in lines if "/webdriver/" in line) for lines in counted]


@slow
@pytest.mark.parametrize(("browser", "bidi"), [("shell", False), ("shell", True), ("full", False), ("full", True)])
def test_it_drives_a_cell_through_two_replicas_and_is_recorded(cells, remote, site, form, tmp_path, browser, bidi):
    stack, port = cells
    client, before = stack.sdk(), commands_served(stack)
    (cv := tmp_path / "résumé.txt").write_text("ten years")
    session = client.sessions.create(browser=browser, policy={"allow_domains": ["127.0.0.1"]})
    url = session.webdriver_url.replace(f":{stack.port}/", f":{port}/")
    driver = remote(url, "--headless=new", "--no-sandbox", enable_bidi=bidi, enable_downloads=True)
    assert len(driver.window_handles) == len(session.act([]).tabs) == 1
    logged = []
    if bidi:
        driver.script.add_console_message_handler(lambda entry: logged.append(entry.text))
        driver.browsing_context.navigate(context=driver.current_window_handle, url=form, wait="complete")
    else:
        driver.get(form)

    driver.find_element(By.LINK_TEXT, "Export").click()
    eventually(lambda: driver.get_downloadable_files() == ["report.csv"])
    driver.download_file("report.csv", str(tmp_path))
    assert (tmp_path / "report.csv").read_text() == "a,b"
    driver.delete_downloadable_files()
    assert driver.get_downloadable_files() == []
    with pytest.raises(NoSuchElementException):
        driver.find_element(By.ID, "absent")
    driver.find_element(By.NAME, "who").send_keys("Zoë")
    driver.find_element(By.NAME, "cv").send_keys(str(cv))
    driver.find_element(By.TAG_NAME, "button").click()
    eventually(lambda: driver.title == "Thanks" and logged == ["arrived"] * bidi)
    assert all(part.encode() in site.hits("/thanks")[0].body for part in ("Zoë", "résumé.txt", "ten years"))

    driver.switch_to.new_window("tab")
    driver.get(form)
    driver.set_window_size(900, 700)
    assert driver.execute_script("return innerWidth") == 900
    driver.find_element(By.LINK_TEXT, "Export").click()
    eventually(lambda: driver.get_downloadable_files() == ["report.csv"])
    driver.get(site.page("", "/refused", other=True))
    assert site.hits("/refused") == []
    driver.get(form)
    driver.quit()

    assert session.click("a").title == "Form"
    eventually(lambda: [file.status for file in session.files()] == ["complete"] * 3)
    session.close()
    first, second = (now - then for now, then in zip(commands_served(stack), before, strict=True))
    assert first > 10
    assert abs(first - second) <= 2
    events = client.recordings.events(session.id, types=["request", "console"])
    assert {f"{site.origin}/thanks", "arrived"} <= {event.data.get(key) for event in events for key in ("url", "text")}
    assert len(list(client.recordings.frames(session.id))) > 1
    assert session.webdriver_url is None
    assert url.rpartition("/")[2] not in (stack.folder / "nginx.log").read_text() + stack.log.read_text()


def test_chromedriver_starts_on_first_use_and_takes_the_active_tab(stack, client, remote, site, form):
    def drivers():
        roots = processes_naming(f"cellwright-{browser_id_of(stack, session.id)}")
        return {child for root in roots for child in root.children(recursive=True) if child.name() == "chromedriver"}

    session = client.sessions.create(site.page("<title>First</title>"))
    session.act([{"type": "new_tab", "url": form}, {"type": "new_tab"}, {"type": "switch_tab", "tab": "t2"}])
    assert drivers() == set()
    driver = remote(session.webdriver_url)
    assert driver.title == "Form"
    assert "goog:chromeOptions" not in driver.capabilities
    [process] = drivers()
    session.close()
    with pytest.raises(InvalidSessionIdException, match="has ended"):
        driver.refresh()
    eventually(lambda: not process.is_running())


@slow
def test_the_rules_of_raw_cdp_hold_on_every_way_in(client, remote, site):
    session = client.sessions.create(site.page(""), browser="full", policy={"allow_domains": ["127.0.0.1"]})
    driver = remote(session.webdriver_url, enable_bidi=True, binary_location="/bin/false")
    assert driver.execute_cdp_cmd("Runtime.evaluate", {"expression": "6 * 7"})["result"]["value"] == 42
    with pytest.raises(WebDriverException, match="Cellwright refuses"):
        driver.execute_cdp_cmd("Extensions.loadUnpacked", {"path": "/tmp"})
    with RawCdp(driver.capabilities["se:cdp"]) as cdp:
        assert "refuses" in cdp.reply(cdp.post("Tethering.bind"))["error"]["message"]

    with httpx.Client(base_url=session.webdriver_url) as http:
        own = f"/session/{driver.session_id}"
        for path in ("/shutdown", "/sessions", f"{own}/%2e%2e/%2e%2e/shutdown"):
            assert http.get(path).status_code == 404
        hidden = b'{"cmd": "Tethering.bind" /* which only Chromium can read */, "params": {}}'
        assert http.post(f"{own}/chromium/send_command", content=hidden).status_code == 400

    with RawCdp(driver.capabilities["webSocketUrl"]) as bidi:
        for method, params in [
            ("webExtension.install", {"extensionData": {"type": "path", "path": "/tmp"}}),
            ("goog:cdp.sendCommand", {"method": "Target.openDevTools"}),
        ]:
            assert "Cellwright refuses" in bidi.reply(bidi.post(method, params))["message"]
        user = bidi.call("browser.createUserContext", {"proxy": {"proxyType": "direct"}})
        tab = bidi.call("browsingContext.create", {"type": "tab", **user})
        bidi.call("browsingContext.navigate", {**tab, "url": site.page("", "/by-proxy"), "wait": "complete"})
        assert site.hits("/by-proxy")
        reply = bidi.reply(bidi.post("browsingContext.navigate", {**tab, "url": "http://localhost:6000/status"}))
        assert "ERR_UNSAFE_PORT" in reply["message"]
        bidi.call("browser.close")
    eventually(lambda: session.refresh().end_reason == "closed")


@slow
def test_it_is_refused_wherever_raw_cdp_is(stack, workspace, client, admin, remote, site):
    for options in ({"tier": "shared"}, {"policy": {"approvals": "all"}}):
        session = client.sessions.create(**options)
        assert session.webdriver_url is None
        reply = admin.post(f"/v1/sessions/{session.id}/webdriver/session", json={"capabilities": {}})
        assert (reply.status_code, reply.json()["value"]["error"]) == (403, "session not created")

    login = {"name": "bank", "origins": [site.origin], "fields": {"password": "correct horse"}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    filled, driven = (client.sessions.create(site.page("<input type=password>")) for _ in range(2))
    filled.fill_credential("input", "bank", "password")
    with pytest.raises(WebDriverException, match="vault fill"):
        remote(filled.webdriver_url)
    with pytest.raises(WebDriverException, match="Give the session proxy"):
        remote(driven.webdriver_url, f"--proxy-server={site.origin}")
    remote(driven.webdriver_url).quit()
    with pytest.raises(CellwrightError, match="could read the value"):
        driven.fill_credential("input", "bank", "password")


@slow
def test_a_ticket_starts_sessions_until_it_expires_and_serves_until_its_key_goes(stack, admin, remote):
    key = admin.post("/v1/keys", json={"name": "selenium"}).json()
    session = stack.sdk(key["key"]).sessions.create(ticket_ttl_s=3)
    url, issued = session.webdriver_url, time.monotonic()
    first, second = remote(url), remote(session.refresh().webdriver_url, enable_bidi=True)
    with pytest.raises(InvalidSessionIdException, match="replaced"):
        first.refresh()
    time.sleep(max(0, issued + 3 - time.monotonic()))
    assert httpx.post(f"{url}/session", json={"capabilities": {}}).status_code == 401
    assert httpx.get(f"{url}/session/{second.session_id}/title").status_code == 200
    assert httpx.get(f"{url}/session/{'0' * 32}/se/files").status_code == 404
    with pytest.raises(InvalidStatus, match="404"):
        connect(second.capabilities["se:cdp"].replace(second.session_id, "0" * 32), proxy=None)

    admin.delete(f"/v1/keys/{key['id']}").raise_for_status()
    eventually(lambda: httpx.get(f"{url}/session/{second.session_id}/title").status_code == 401)


@slow
def test_a_driven_session_stays_awake_and_a_new_driver_wakes_one(client, api, remote, form):
    session = client.sessions.create(form)
    driver = remote(session.webdriver_url)
    assert api.post(f"/v1/sessions/{session.id}/sleep").json()["code"] == "session_busy"
    driver.quit()
    session.sleep()
    with pytest.raises(InvalidSessionIdException, match="sleeping"):
        driver.refresh()
    assert remote(session.webdriver_url).title == "Form"


def test_a_driver_that_has_gone_quiet_keeps_no_session_awake():
    clock = [0]
    clients = CdpClients(lambda: clock[0])
    clients.driven_by("one")
    assert clients.count == 1
    clock[0] += RECONNECT_WITHIN_S
    assert (clients.count, clients.all_left) == (0, False)


@slow
def test_it_goes_on_after_a_restart_of_the_node(cells, remote, form):
    stack, _ = cells
    with stack.sdk().sessions.create() as session:
        driver = remote(session.webdriver_url, enable_bidi=True)
        driver.get(form)
        field = driver.find_element(By.NAME, "who")
        stack.kill("node")
        assert len(session.act([]).tabs) == 1
        field.send_keys("still here")
        assert session.evaluate("document.forms[0].who.value") == "still here"


@slow
@pytest.mark.parametrize("browser", ["shell", "full"])
def test_bidi_starts_with_the_tabs_as_they_were(cells, remote, site, form, browser):
    with cells[0].sdk().sessions.create(form, browser=browser, proxy=site.origin) as session:
        session.fill("[name=who]", "first")
        session.act([{"type": "new_tab", "url": form}, {"type": "fill", "selector": "[name=who]", "text": "second"}])
        driver, typed = remote(session.webdriver_url, enable_bidi=True), "return document.forms[0].who.value"
        assert driver.execute_script(typed) == "second"
        [other] = set(driver.window_handles) - {driver.current_window_handle}
        driver.switch_to.window(other)
        assert driver.execute_script(typed) == "first"
        driver.browsing_context.navigate(context=other, url=f"{site.origin}/thanks", wait="complete")
        driver.get(form)
        driver.quit()
        assert [tab.url for tab in session.act([]).tabs] == [form, form]


@slow
def test_beside_an_unsealed_browser_that_is_trusted(make_stack, remote, form):
    stack = make_stack("--unsealed", "--trust-cdp")
    owner = stack.sdk(stack.admin_key)
    with owner.sessions.create(extensions=[owner.extensions.upload(marker()).id]) as session:
        driver = remote(session.webdriver_url)
        driver.get(form)
        assert driver.title == "Marked"
        [process] = [each for each in processes_naming(str(stack.data)) if each.name() == "chromedriver"]
        port = next(each.laddr.port for each in process.net_connections() if each.status == "LISTEN")
        with pytest.raises(CellwrightError, match="blocked"):
            session.navigate(f"http://localhost:{port}/status")
    eventually(lambda: not process.is_running())


def with_headers(url, headers):
    """As both vendors' guides do it."""

    class Connection(RemoteConnection):
        def get_remote_connection_headers(self, parsed_url, keep_alive=False):
            return super().get_remote_connection_headers(parsed_url, keep_alive) | headers

    return Connection(client_config=ClientConfig(url))


@slow
@pytest.mark.parametrize("by", ["signing key", "API key"])
def test_browserbases_endpoint(stack, workspace, remote, form, by):
    with Browserbase(api_key=workspace.api_key, base_url=f"{stack.url}/compat/browserbase") as bb:
        session = bb.sessions.create()
        bb.sessions.uploads.create(session.id, file=("cv.txt", b"ten years"))
        by_key = {"x-bb-api-key": workspace.api_key, "session-id": session.id}
        headers = by_key if by == "API key" else {"x-bb-signing-key": session.signing_key}
        driver = remote(with_headers(session.selenium_remote_url, headers))
        driver.get(form)
        driver.find_element(By.NAME, "cv").send_keys("/tmp/.uploads/cv.txt")
        assert driver.execute_script("return document.forms[0].cv.files[0].text()") == "ten years"
        driver.quit()
        eventually(lambda: bb.sessions.retrieve(session.id).status == "COMPLETED")


@slow
def test_steels_endpoint(stack, workspace, remote, form):
    base_url = f"{stack.url}/compat/steel"
    with Steel(steel_api_key=workspace.api_key, base_url=base_url) as steel:
        headers = {"steel-api-key": workspace.api_key, "session-id": steel.sessions.create(is_selenium=True).id}
    driver = remote(with_headers(f"{base_url}/selenium", headers), enable_bidi=True)
    driver.browsing_context.navigate(context=driver.current_window_handle, url=form, wait="complete")
    assert driver.title == "Form"

    stranger = headers | {"steel-api-key": stack.new_workspace().api_key}
    for sent, status in ((stranger, 404), ({}, 401), (headers | {"session-id": ""}, 400)):
        assert httpx.get(f"{base_url}/selenium/session/{driver.session_id}/title", headers=sent).status_code == status
