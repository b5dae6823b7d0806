"""A session's emulation and policy hold in every tab, frame and worker, and after a CDP client or a restart."""

# ruff: noqa: E501 - pages are written in place

import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness.waiting import eventually
from tests.page.helpers import attachment, failure, ref, slowly

WHO = "[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, (1.5).toLocaleString(), navigator.userAgentData.brands.some((b) => b.brand == 'Google Chrome')].join(' ')"
PARIS = {"locale": "fr-FR", "timezone": "Europe/Paris", "viewport": {"width": 800, "height": 600}}


@pytest.mark.parametrize("tier", ["isolated", "shared"])
def test_emulation_reaches_frames_workers_and_popups(page_client, site, tier):
    worker = site.route(slowly(f"postMessage({WHO})", 0, "text/javascript"))
    tell = f"<body><script>document.write(`<p>${{{WHO}}}</p>`)</script>"
    frame, popup = site.page(tell, other=True), site.page(f"{tell}<script>document.title = innerWidth</script>")
    url = site.page(
        f"""{tell}<iframe src="{frame}"></iframe><a target=_blank href="{popup}">Pop</a><script>new Worker('{worker}').onmessage = (e) => document.body.append(`Worker ${{e.data}}`)</script>"""
    )
    with page_client.sessions.create(url=url, tier=tier, **PARIS) as session:
        assert session.wait(text="Worker").snapshot.count("fr-FR Europe/Paris 1,5 true") == 3
        step = session.click("a")
        assert (step.snapshot, step.title) == ("- text: fr-FR Europe/Paris 1,5 true", "800")
    assert {seen.headers["Accept-Language"][:8] for seen in site.requests} == {"fr-FR,fr"}
    assert not [seen.path for seen in site.requests if "Headless" in str(seen.headers)]


def test_settings_return_when_a_cdp_client_leaves(page_client, site):
    with page_client.sessions.create(url=site.page("x"), user_agent="Ours", **PARIS) as session:
        with session.playwright() as page:
            page.set_viewport_size({"width": 300, "height": 300})
            page.context.new_cdp_session(page).send("Emulation.setUserAgentOverride", {"userAgent": "Theirs"})
            theirs = page.context.browser.new_context(locale="de-DE", timezone_id="Asia/Tokyo").new_page()
            theirs.goto(site.page("x"))
            assert theirs.evaluate(WHO).startswith("de-DE Asia/Tokyo")
        eventually(lambda: session.evaluate("[innerWidth, navigator.userAgent]", tab="t1") == [800, "Ours"])


def test_blocked_resources_are_never_asked_for_and_images_keep_their_place(page_client, site):
    inner = site.page("<img src=/framed.png>", other=True)
    url = site.page(f'<img id=i src=/a.png><link rel=stylesheet href=/a.css><iframe src="{inner}"></iframe>')
    with page_client.sessions.create(
        url=url, tier="shared", policy={"block_resources": ["image", "stylesheet"]}
    ) as session:
        assert session.evaluate("i.decode().then(() => i.naturalWidth)") == 1
        assert "block_resources" in session.network(errors=True).data[0].error
    assert not [seen for seen in site.requests if "." in seen.path]


def test_max_pages(page_client, site):
    url = site.page(f"""<button onclick="window.open('{site.page("x", "/popup")}')">Open</button>""")
    with page_client.sessions.create(url=url, tier="shared", policy={"max_pages": 1}) as session:
        assert failure(session, "new_tab").code == failure(session, "click", selector="button").code == "page_limit"
        assert session.evaluate("1") == 1
        assert [tab.url for tab in session.close_tab().tabs] == ["about:blank"]
    assert not site.hits("/popup")


def test_the_agent_is_told_why_a_request_was_blocked(page_client, site):
    outside = site.page("x", "/outside", other=True)
    url = site.page(
        f"""<a id=plain href="{site.redirect(outside)}">A</a> <a id=secure href="{outside.replace("http", "https")}">B</a><button onclick="fetch('{outside}')">C</button>"""
    )
    with page_client.sessions.create(url=url, tier="shared", policy={"allow_domains": ["127.0.0.1"]}) as session:
        reason = "localhost is not in this session's allow_domains."
        assert session.click("button").blocked == [reason]
        for link in ("#plain", "#secure"):
            refused = failure(session, "click", selector=link)
            assert (refused.code, refused.message) == ("blocked", reason)
            session.back()
        assert failure(session, "navigate", url=site.redirect(outside)).code == "blocked"
    assert not site.hits("/outside")


def test_a_crashed_tab_says_so_and_recovers(page_client, site):
    url = site.page("<button>Go</button>")
    with page_client.sessions.create(url=url) as session:
        with session.playwright() as page, pytest.raises(Exception, match=r"crash|ERR_ABORTED"):
            page.goto("chrome://crash")
        eventually(lambda: "crashed" in session.act([]).snapshot)
        assert failure(session, "click", selector="button").code == "tab_crashed"
        assert session.click(ref(session.navigate(url).snapshot, "Go")).ok


@pytest.mark.slow
def test_a_restarted_node_keeps_tabs_viewport_and_files_and_reuses_no_ref(make_stack, site):
    stack = make_stack()
    inner = site.page("<input aria-label=Framed>", other=True)
    url = site.page(
        f"""<a href="{site.route(attachment(b"x", "a.txt"))}">Get</a><iframe src="{inner}"></iframe><div id=d>Card</div><script>d.addEventListener('click', () => setTimeout(() => document.title = 'late', 100))</script>"""
    )
    session = stack.sdk().sessions.create()
    session.act([{"type": "new_tab", "url": url}, {"type": "new_tab"}, {"type": "close_tab", "tab": "t1"}])
    old = ref(session.switch_tab("t2").snapshot, "Get")
    session.act([{"type": "set_viewport", "width": 700, "height": 500}, {"type": "click", "ref": old}])
    stack.kill("node")
    step = session.act([{"type": "evaluate", "expression": "innerWidth"}])
    assert ([(tab.id, tab.active) for tab in step.tabs], step.results[0].value) == ([("t2", True), ("t3", False)], 700)
    assert failure(session, "click", ref=old).code == "stale_ref"
    assert "]: x" in session.fill(ref(step.snapshot, "Framed"), "x").snapshot
    assert session.click(ref(step.snapshot, "Card")).title == "late"
    session.click(ref(step.snapshot, "Get"))
    assert [file.status for file in session.files()] == ["complete"] * 2
    session.close()


def test_ignore_https_errors(page_client, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run([*request, "-subj", "/CN=x", "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/"
        with page_client.sessions.create(url=url, tier="shared", ignore_https_errors=True) as trusting:
            assert "certificate.pem" in trusting.new_tab(url).snapshot
            with page_client.sessions.create(tier="shared") as strict:
                assert "ERR_CERT" in failure(strict, "navigate", url=url).message
        server.shutdown()


def test_events_describe_each_target_and_hold_no_password(api, client, site):
    url = site.page(
        "<h2>Staff</h2><form name=login><input id=u aria-label=User><input type=password aria-label=Password></form><ul><li>Ada <button>Edit</button></ul>"
    )
    session = client.sessions.create(url=url, tier="shared")
    session.fill("[type=password]", "hunter2")
    session.type("ada\thunter2", "#u")
    session.act([{"type": "fill", "selector": "#typo", "text": "hunter2"}])
    session.fill("#u", "grace")
    session.click("button")

    def actions():
        events = api.get(f"{session.path}/events").json()["data"]
        found = [event["data"] for event in events if "action" in event["data"]]
        return found if len(found) == 6 else None

    _, password, _, _, user, click = found = eventually(actions)
    assert "hunter2" not in str(found)
    assert (password["target"]["sensitive"], password["target"]["context"]["form"]) == (True, "login")
    assert user["action"]["text"] == "grace"
    assert (click["target"]["role"], click["target"]["name"]) == ("button", "Edit")
    assert click["target"]["context"] == {"row": "Ada Edit", "form": "", "heading": "Staff"}


def test_emulation_reaches_a_service_worker(page_client, site):
    worker = site.route(slowly(f"onmessage = (event) => event.source.postMessage({WHO})", 0, "text/javascript"))
    ask = f"""new Promise(async (answer) => {{ const workers = navigator.serviceWorker; workers.onmessage = (e) => answer(e.data);
        await workers.register('{worker}'); (await workers.ready).active.postMessage(0) }})"""
    with page_client.sessions.create(url=site.page("x"), tier="shared", **PARIS) as session:
        assert session.evaluate(ask, timeout_ms=10_000) == "fr-FR Europe/Paris 1,5 true"
