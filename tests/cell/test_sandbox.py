"""The process runtime seals its browsers, so raw CDP needs no trust. Where it cannot, raw CDP is refused."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from cellwright_node.browsers.runtimes.executable import find_browser
from tests.harness.cdp import RawCdp, read_by_cdp
from tests.harness.ports import free_ports
from tests.harness.processes import browser_id_of, browser_of
from tests.harness.stack import COMMAND


def test_raw_cdp_reads_no_file_of_the_hosts_and_reaches_no_server_that_was_not_allowed(make_stack, site, tmp_path):
    stack = make_stack(allow=[f"127.0.0.1:{site.port}"])
    assert stack.info["sealed"]
    (planted := tmp_path / "planted.txt").write_text("planted")
    stack.sdk(stack.admin_key).credentials.create("a", origins=["a.test"], fields={"password": "whatever"})
    listed, unlisted = site.page("<title>Listed</title>", "/listed"), site.page("", "/unlisted", other=True)
    policy = {"allow_domains": ["127.0.0.1"]}
    with stack.sdk().sessions.create(listed, policy=policy) as session, RawCdp(session.cdp_url) as cdp:
        assert cdp.pages()[0]["title"] == "Listed"
        through_proc = Path("/proc/1/root", *planted.parts[1:])
        for path in (planted, through_proc, stack.data / "secrets.json", Path("/etc/passwd")):
            assert read_by_cdp(cdp, path) == ("", "")
        for proxy in ({}, {"proxyServer": "direct://"}, {"proxyBypassList": "*"}):
            context = cdp.call("Target.createBrowserContext", proxy)
            tab = cdp.attach(cdp.call("Target.createTarget", {"url": "about:blank", **context})["targetId"])
            cdp.call("Page.navigate", {"url": unlisted}, tab)
    assert not site.hits("/unlisted")


def test_the_browser_is_not_root_has_no_network_and_keeps_its_own_sandbox(stack, client, site):
    with client.sessions.create(site.page("")) as session:
        browser = browser_of(stack, session.id)
        proc = Path(f"/proc/{browser.pid}")
        status = dict(line.split(":\t", 1) for line in (proc / "status").read_text().splitlines() if ":\t" in line)
        assert 0 not in browser.uids()
        assert (int(status["CapEff"], 16), int(status["CapBnd"], 16), status["NoNewPrivs"]) == (0, 0, "1")
        assert (proc / "net/route").read_text().count("\n") <= 1
        assert not any("CELLWRIGHT" in name for name in browser.parent().environ())
        renderer = next(child for child in browser.children(True) if "--type=renderer" in " ".join(child.cmdline()))
        assert "Seccomp:\t2" in Path(f"/proc/{renderer.pid}/status").read_text()
        assert "--no-sandbox" not in " ".join(browser.cmdline())
        mounts = [line.split() for line in (proc / "mounts").read_text().splitlines()]
        writable = {mount[1] for mount in mounts if mount[3].startswith("rw") and not mount[1].startswith("/dev/")}
        assert writable == {"/proc", "/tmp", "/exchange/0/downloads", "/run/new"}
        assert (proc / "root/run/new").stat().st_nlink == 0  # It has been deleted, so nothing can be made in it.
        sockets = stack.sockets / "browsers" / browser_id_of(stack, session.id)
        assert {path.name for path in sockets.iterdir()} == {"cdp.sock", "driver.sock", "egress-0.sock"}


@pytest.mark.slow
def test_an_unsealed_browser_has_raw_cdp_only_if_the_operator_trusts_it(make_stack, tmp_path):
    (planted := tmp_path / "planted.txt").write_text("planted")
    trusting = make_stack("--unsealed", "--trust-cdp")
    assert "any key that has raw CDP can read them" in trusting.log.read_text()
    with trusting.sdk().sessions.create() as session, RawCdp(session.cdp_url) as cdp:
        assert read_by_cdp(cdp, planted) == ("planted", "planted")  # So the test above would see a leak.

    wary = make_stack("--unsealed")
    assert not wary.info["sealed"]
    assert "Raw CDP is off. --trust-cdp turns it on" in wary.log.read_text()
    with wary.sdk().sessions.create() as session:
        assert (session.cdp_url, "--trust-cdp" in session.info.cdp_refusal) == (None, True)
        url = f"{wary.url.replace('http', 'ws')}/v1/sessions/{session.id}/cdp"
        with pytest.raises(InvalidStatus, match="403"):
            RawCdp(url, additional_headers={"Authorization": f"Bearer {wary.api_key}"})
        [port] = [end.laddr.port for end in browser_of(wary, session.id).net_connections() if end.status == "LISTEN"]
        failure = session.act([{"type": "navigate", "url": f"http://localhost:{port}/json"}]).failure
        assert "belongs to Cellwright itself" in failure.message


@pytest.mark.slow
def test_a_browser_adopted_from_an_unsealed_node_loses_raw_cdp(make_stack):
    stack = make_stack(env={"CELLWRIGHT_UNSEALED": "1", "CELLWRIGHT_TRUST_CDP": "1"})
    session = stack.sdk().sessions.create()
    session.evaluate("window.mark = 7")
    children = [psutil.Process(pid) for pid in stack.info["pids"].values()]
    stack.process.kill()
    stack.process.wait()
    assert not psutil.wait_procs(children, 20)[1]
    del stack.env["CELLWRIGHT_UNSEALED"], stack.env["CELLWRIGHT_TRUST_CDP"]
    stack.start()
    assert session.evaluate("mark") == 7
    with pytest.raises(InvalidStatus, match="403"):
        RawCdp(session.cdp_url)


@pytest.mark.parametrize("flags", [[], ["--unsealed"]])
def test_nothing_that_a_page_logs_is_written_beside_its_browser(make_stack, site, flags):
    stack = make_stack(*flags)
    with stack.sdk().sessions.create(site.page("<script>console.error('tell' + 'tale')</script>")) as session:
        printed_to = Path(f"/proc/{browser_of(stack, session.id).pid}/fd/2").readlink()
        files = [path for path in (stack.data / "node" / "browsers").rglob("*") if path.is_file()]
        assert [path for path in files if b"telltale" in path.read_bytes()] == []
    assert printed_to == Path(os.devnull)


@pytest.mark.slow
def test_up_and_doctor_give_the_reason_of_a_browser_that_only_knows_its_version(tmp_path):
    broken = tmp_path / "chromium"
    broken.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo Chromium 150.0.0.1\n'
        'echo "[FATAL:credentials.cc] Check failed: on purpose" >&2; seq 50 >&2; exit 133\n'
    )
    broken.chmod(0o755)
    env = os.environ | {"CELLWRIGHT_BROWSER_PATH": str(broken), "CELLWRIGHT_CELL_IMAGE": "none", "HOME": str(tmp_path)}
    for command in (["up", "--warm=0", f"--port={free_ports()}"], ["doctor"]):
        result = subprocess.run(
            [*COMMAND, *command, "--data-dir", tmp_path / "data"], env=env, capture_output=True, text=True
        )
        assert result.returncode == 1
        assert "Check failed: on purpose\nSealing a browser needs user namespaces" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("path", "headful"),
    [
        ("chromium-1/chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing", True),
        ("chromium-1/chrome-linux64/chrome", True),
        ("chromium_headless_shell-1/chrome-headless-shell-mac-x64/chrome-headless-shell", False),
    ],
)
def test_playwrights_browsers_are_found_where_it_puts_them(monkeypatch, tmp_path, path, headful):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).touch()
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert find_browser(headful=headful) == tmp_path / path
