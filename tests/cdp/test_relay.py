import json

import httpx
import psutil
import pytest
from playwright.sync_api import sync_playwright
from websockets.exceptions import InvalidStatus

from cellwright_node.session.cdp_clients import RECONNECT_WITHIN_S, CdpClients
from tests.harness.cdp import RawCdp, read_until_closed
from tests.harness.waiting import eventually, throughout


def refusal(url, **options):
    with pytest.raises(InvalidStatus) as caught:
        RawCdp(url, **options)
    return caught.value.response.status_code


def test_the_browser_does_not_announce_automation(client, site):
    with client.sessions.create() as session, sync_playwright() as driver:
        page = driver.chromium.connect_over_cdp(session.cdp_url).new_context().new_page()
        page.goto(site.page("", "/seen"))
        assert page.evaluate("navigator.webdriver") is False
        for agent in (page.evaluate("navigator.userAgent"), site.hits("/seen")[0].headers["User-Agent"]):
            assert " Chrome/" in agent
            assert "Headless" not in agent


def test_a_client_may_begin_over_http(client, site):
    with client.sessions.create(site.page("<title>Found</title>")) as session, sync_playwright() as driver:
        browser = driver.chromium.connect_over_cdp(session.cdp_url.replace("ws:", "http:"))
        assert browser.contexts[0].pages[0].title() == "Found"


def test_several_clients_and_the_node_share_a_page(client, site):
    with client.sessions.create(site.page("")) as session, RawCdp(session.cdp_url) as a, RawCdp(session.cdp_url) as b:
        a.evaluate(a.attach(), "window.from = ['a']")
        b.evaluate(b.attach(), "from.push('b')")
        assert session.evaluate("from") == ["a", "b"]


def test_a_ticket_is_good_for_one_session_and_a_short_time(stack, client, workspace):
    first, second = client.sessions.create(ticket_ttl_s=1), client.sessions.create()
    bare, _, ticket = second.cdp_url.partition("?ticket=")
    assert refusal(second.cdp_url.replace(second.id, first.id)) == 401
    assert refusal(bare) == 401
    assert refusal(f"{bare}?ticket={workspace.api_key}") == 401
    assert stack.http(ticket).get(f"/v1/sessions/{second.id}").status_code == 401
    assert refusal(bare, additional_headers={"Authorization": f"Bearer {stack.api_key}"}) == 404

    version = first.cdp_url.replace("ws:", "http:").replace("?", "/json/version?")
    eventually(lambda: httpx.get(version).status_code == 401)
    with RawCdp(first.refresh().cdp_url) as cdp:
        assert cdp.pages()
    second.close()
    assert refusal(f"{bare}?ticket={ticket}") == 410
    assert ticket not in stack.log.read_text()


def test_no_cdp_url_without_the_scope(stack, admin, client):
    reader = admin.post("/v1/keys", json={"name": "reader", "scopes": ["sessions:read"]}).json()["key"]
    assert stack.sdk(reader).sessions.get(client.sessions.create().id).cdp_url is None


def test_revoking_a_key_ends_its_sockets_and_tickets(stack, admin):
    key = admin.post("/v1/keys", json={"name": "brief"}).json()
    url = stack.sdk(key["key"], replica=1).sessions.create().cdp_url
    with RawCdp(url) as cdp:
        admin.delete(f"/v1/keys/{key['id']}")
        assert read_until_closed(cdp).code == 1008
    assert refusal(url) == 401


def test_browser_close_is_a_clean_close(client):
    session = client.sessions.create()
    with RawCdp(session.cdp_url) as cdp:
        assert cdp.call("Browser.close") == {}
        assert read_until_closed(cdp).code == 1000
    eventually(lambda: session.refresh().end_reason == "closed")


def test_our_viewport_comes_back_when_a_client_leaves(docker_stack, site):
    """In a cell, where a bridge for each socket lets one overtake another."""
    with docker_stack.sdk().sessions.create(site.page(""), viewport={"width": 900, "height": 600}) as session:
        for _ in range(15):
            with RawCdp(session.cdp_url) as cdp:
                theirs = {"width": 300, "height": 200, "deviceScaleFactor": 1, "mobile": False}
                cdp.call("Emulation.setDeviceMetricsOverride", theirs, cdp.attach())
                eventually(lambda: session.evaluate("innerWidth") == 300)
            eventually(lambda: session.evaluate("[innerWidth, innerHeight]") == [900, 600])


@pytest.mark.slow
def test_a_client_that_never_resumes_new_tabs_is_dropped(client, site):
    with client.sessions.create() as session, RawCdp(session.cdp_url) as rude, RawCdp(session.cdp_url) as other:
        rude.call("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True})
        other.call("Target.createTarget", {"url": site.page("<script>fetch('/ran')</script>")})
        read_until_closed(rude)
        eventually(lambda: site.hits("/ran"))


def test_a_60_mb_reply_arrives_whole(client):
    with client.sessions.create() as session, RawCdp(session.cdp_url) as cdp:
        assert cdp.evaluate(cdp.attach(), "'ab'.repeat(30e6)") == "ab" * 30_000_000


def test_a_slow_reader_does_not_grow_our_memory(stack, client):
    ours = [psutil.Process(stack.pid("node")), *psutil.Process(stack.pid("api-0")).children()]

    def megabytes():
        return sum(process.memory_info().rss for process in ours) / 2**20

    with client.sessions.create() as session, RawCdp(session.cdp_url, max_queue=1) as cdp:
        page, before = cdp.attach(), megabytes()
        ask = {"expression": "window.sent = (window.sent ?? 0) + 1; 'x'.repeat(1e6)"}
        commands = [cdp.post("Runtime.evaluate", ask, page) for _ in range(150)]
        eventually(lambda: session.evaluate("window.sent") == 150, 60)
        throughout(0.5, lambda: megabytes() - before < 50)
        assert all(len(cdp.reply(command)["result"]["result"]["value"]) == 10**6 for command in commands)


def test_a_silent_socket_gets_keepalives(make_stack):
    stack = make_stack(env={"CELLWRIGHT_KEEPALIVE_S": "0.2"})
    with stack.sdk().sessions.create() as session, RawCdp(session.cdp_url) as cdp:
        assert [json.loads(cdp.socket.recv(10))["method"] for _ in range(2)] == ["Cellwright.keepalive"] * 2


def test_a_file_too_large_for_a_command_goes_by_the_files_api(client, site):
    with client.sessions.create(url=site.page("<input type=file>")) as session, RawCdp(session.cdp_url) as cdp:
        session.add_file(b"x" * 17 * 2**20, "large.bin")
        page = cdp.attach()
        field = cdp.call("Runtime.evaluate", {"expression": "document.querySelector('input')"}, page)["result"]
        cdp.call("DOM.setFileInputFiles", {"files": ["/tmp/.uploads/large.bin"], "objectId": field["objectId"]}, page)
        read = "document.querySelector('input').files[0].text().then(text => text.length)"
        assert cdp.evaluate(page, read) == 17 * 2**20


def test_a_client_that_was_cut_off_is_awaited_for_a_while_though_the_others_leave():
    clock = [0]
    cdp_clients = CdpClients(lambda: clock[0])
    assert not cdp_clients.all_left
    cdp_clients.connected()
    cdp_clients.connected()
    cdp_clients.disconnected(cut_off=True)
    cdp_clients.disconnected(cut_off=False)
    clock[0] = RECONNECT_WITHIN_S - 1
    assert not cdp_clients.all_left
    clock[0] = RECONNECT_WITHIN_S
    assert cdp_clients.all_left
