"""Starts a real cell as a session does, and proves each control from inside it."""

import errno
import os
import signal
import stat
from pathlib import Path

import docker
import pytest

from tests.harness.cdp import RawCdp
from tests.harness.processes import browser_id_of
from tests.harness.waiting import eventually

CAP_SYS_CHROOT = 1 << 18


class Cell:
    def __init__(self, stack, session):
        self.session = session
        self.folder = "full" if session.info.browser == "full" else "browsers"
        self.browser_id = browser_id_of(stack, session.id)
        self.container = docker.from_env(version="auto").containers.get(f"cellwright-{self.browser_id}")

    def run(self, script):
        result = self.container.exec_run(["sh", "-c", script])
        return result.exit_code, result.output.decode().strip()

    def read(self, script):
        code, output = self.run(script)
        assert code == 0, output
        return output

    def status(self, pid):
        return dict(line.split(":\t", 1) for line in self.read(f"cat /proc/{pid}/status").splitlines() if ":\t" in line)

    def pids(self, pattern):
        return self.read(f"grep -las -e '{pattern}' /proc/[0-9]*/cmdline | cut -d/ -f3").split()

    def errno_of(self, number, *arguments):
        call = ", ".join(map(str, (number, *arguments)))
        return int(self.read(f"perl -e 'print syscall({call}) == -1 ? $! + 0 : 0'"))


@pytest.fixture(scope="module", params=["shell", pytest.param("full", marks=pytest.mark.slow)])
def cell(request, docker_stack):
    with docker_stack.sdk().sessions.create(browser=request.param) as session:
        yield Cell(docker_stack, session)


def test_each_cell_has_its_own_user_and_is_never_reused(docker_stack, cell):
    with docker_stack.sdk().sessions.create() as session:
        other = Cell(docker_stack, session)
        assert len({"0", cell.read("id -u"), other.read("id -u")}) == 3
    assert cell.read("id -G") == cell.read("id -u")
    engine = docker.from_env(version="auto")
    eventually(lambda: not engine.containers.list(all=True, filters={"id": other.container.id}, ignore_removed=True))


def test_it_has_no_privileges_and_can_gain_none(cell):
    status = cell.status(1)
    assert [int(status[f"Cap{kind}"], 16) for kind in ("Eff", "Prm", "Amb", "Bnd")] == [0, 0, 0, CAP_SYS_CHROOT]
    assert status["NoNewPrivs"] == "1"
    assert cell.read("find / -xdev -type f -perm /6000 2>/dev/null; true") == ""


def test_it_can_write_only_to_its_scratch_space_and_its_downloads(cell):
    assert "Read-only file system" in cell.run("touch /var/tmp/x")[1]
    writable = cell.read("find / /run/cell /exchange -xdev -type d -writable -prune 2>/dev/null; true").split()
    assert set(writable) == {"/tmp", "/exchange/0/downloads"}
    assert "Permission denied" in cell.run("cp /bin/true /tmp/true && /tmp/true")[1]


def test_it_cannot_swap_its_socket_for_a_link(docker_stack, cell):
    assert "Permission denied" in cell.run("rm -f /run/cell/cdp.sock")[1]
    assert "Permission denied" in cell.run("ln -s /tmp/x /run/cell/other")[1]
    assert cell.run("chmod 777 /run/cell")[0] != 0
    assert stat.S_ISSOCK((docker_stack.sockets / cell.folder / cell.browser_id / "cdp.sock").lstat().st_mode)


@pytest.mark.parametrize("kind", ["pid", "net", "ipc", "mnt", "uts", "cgroup"])
def test_its_namespaces_are_its_own(cell, kind):
    assert cell.read(f"readlink /proc/1/ns/{kind}") != str(Path(f"/proc/self/ns/{kind}").readlink())


def test_it_has_no_network(cell, site):
    assert cell.read("cat /proc/net/route").count("\n") == 0
    assert cell.read("grep -l -x -e up -e unknown /sys/class/net/*/operstate") == "/sys/class/net/lo/operstate"
    assert "Connection refused" in cell.run(f"socat - TCP:127.0.0.1:{site.port} </dev/null")[1]


def test_memory_cpu_and_processes_are_limited(cell):
    def limit(second_version, first_version):
        return cell.read(f"cd /sys/fs/cgroup; cat {second_version} 2>/dev/null || cat {first_version}").split()[0]

    assert int(limit("memory.max", "memory/memory.limit_in_bytes")) == 2048 * 2**20
    assert int(limit("pids.max", "pids/pids.max")) == 2048
    assert int(limit("cpu.max", "cpu/cpu.cfs_quota_us")) == min(2, os.cpu_count()) * 100_000


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the call numbers are x86-64's")
def test_our_seccomp_list_refuses_what_dockers_own_allows(cell):
    assert cell.status(1)["Seccomp"] == "2"
    getpid, openat2, shmget, mknod, socket = 39, 437, 29, 133, 41
    assert cell.errno_of(getpid) == 0
    assert cell.errno_of(openat2, 0, 0, 0, 0) == errno.EINVAL  # Newer releases of runc call it under the filter.
    # Without the filter these would fail in other ways: EINVAL for no size, EFAULT for no path, and a success.
    assert cell.errno_of(shmget, 0, 0, 0) == 1
    assert cell.errno_of(mknod, 0, stat.S_IFIFO, 0) == 1
    assert cell.errno_of(socket, 16, 3, 15) == 1


def test_chromiums_own_sandbox_is_on(cell):
    renderer = cell.status(cell.pids("--type=[r]enderer")[0])
    assert int(renderer["Seccomp_filters"]) > int(cell.status(1)["Seccomp_filters"])
    assert len(renderer["NSpid"].split()) > 1
    assert cell.pids("--no-[s]andbox") == []
    assert cell.pids("--site-[p]er-process")


def test_apparmor_confines_it(cell):
    if "name=apparmor" not in docker.from_env(version="auto").info()["SecurityOptions"]:
        pytest.skip("this kernel has no AppArmor")
    assert cell.read("cat /proc/1/attr/current") == "cellwright-cell (enforce)"
    # The kernel and the mounts would allow this, and so would Docker's own profile.
    assert "Permission denied" in cell.run("echo other >/proc/self/comm")[1]


def test_it_has_an_init_a_pinned_image_and_nothing_of_the_hosts(cell):
    assert cell.read("cat /proc/1/comm") == "tini"
    assert cell.container.attrs["Config"]["Image"].startswith("sha256:")
    names = {entry.partition("=")[0] for entry in cell.read("cat /proc/1/environ").split("\0") if entry}
    assert {name for name in names if not name.startswith("CELL_")} <= {"PATH", "HOSTNAME", "HOME", "LC_ALL"}
    sockets = cell.read("find / /run/cell /exchange -xdev -type s 2>/dev/null; true").split()
    expected = ["cdp", "driver", "egress-0", *["extensions"] * (cell.folder == "full")]
    assert set(sockets) == {f"/run/cell/{name}.sock" for name in expected}


def test_its_font_cache_is_the_images_own(cell):
    assert cell.read("fc-list >/dev/null; find /tmp -path '*/fontconfig/*.cache-*'") == ""


@pytest.mark.parametrize("charset", ["4e2d", "3042", "d55c", "1f600", "0627", "0915"])
def test_it_has_fonts_for_other_scripts_and_emoji(cell, charset):
    assert cell.read(f"fc-list :charset={charset}")


@pytest.mark.parametrize("browser", ["shell", pytest.param("full", marks=pytest.mark.slow)])
def test_a_raw_cdp_client_cannot_reach_an_unlisted_server(docker_stack, site, browser):
    unlisted = site.page("", "/unlisted", other=True)
    listed = site.page("", "/listed")
    policy = {"allow_domains": ["127.0.0.1"]}
    session = docker_stack.sdk().sessions.create(listed, policy=policy, browser=browser)
    with session, RawCdp(session.cdp_url) as cdp:
        page = cdp.attach()
        frame = cdp.call("Page.getFrameTree", session=page)["frameTree"]["frame"]["id"]
        options = {"disableCache": True, "includeCredentials": False}
        cdp.call("Network.loadNetworkResource", {"frameId": frame, "url": unlisted, "options": options}, page)
        cdp.evaluate(page, f"fetch('{unlisted}', {{mode: 'no-cors'}}).catch(() => 0)")

        cdp.call("Fetch.enable", session=page)
        fetching = cdp.post("Runtime.evaluate", {"expression": f"fetch('{listed}')", "awaitPromise": True}, page)
        eventually(lambda: cdp.pages() and any(event.get("method") == "Fetch.requestPaused" for event in cdp.events))
        paused = next(event for event in cdp.events if event.get("method") == "Fetch.requestPaused")
        cdp.call("Fetch.continueRequest", {"requestId": paused["params"]["requestId"], "url": unlisted}, page)
        cdp.reply(fetching)
        cdp.call("Fetch.disable", session=page)

        for proxy in ({"proxyServer": "direct://"}, {"proxyServer": site.origin}, {"proxyBypassList": "*"}):
            context = cdp.call("Target.createBrowserContext", proxy)
            tab = cdp.attach(cdp.call("Target.createTarget", {"url": "about:blank", **context})["targetId"])
            cdp.call("Page.navigate", {"url": unlisted}, tab)
        exposing = cdp.post("Target.exposeDevToolsProtocol", {"targetId": cdp.pages()[0]["targetId"]})
        assert "refuses" in cdp.reply(exposing)["error"]["message"]

        assert cdp.call("Page.navigate", {"url": f"file://{docker_stack.data}/secrets.json"}, page)["errorText"]
    assert {seen.path for seen in site.requests} <= {"/listed", "/favicon.ico"}


def test_cells_outlive_their_node_and_have_no_egress_meanwhile(docker_stack, site):
    url = site.page("", "/page")
    with docker_stack.sdk().sessions.create(url) as session:
        cell = Cell(docker_stack, session)
        request = f"printf 'GET {url} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n' | socat -t 1 - TCP:127.0.0.1:3128"
        assert "200" in cell.read(request)
        session.evaluate("window.mark = 7")
        os.kill(docker_stack.process.pid, signal.SIGSTOP)  # Holds `up` back from restarting the node.
        try:
            docker_stack.send_signal("node", signal.SIGKILL)
            assert "200" not in cell.run(request)[1]
            assert (
                docker_stack.http().post(f"/v1/sessions/{session.id}/actions", json={"actions": []}).status_code == 503
            )
        finally:
            os.kill(docker_stack.process.pid, signal.SIGCONT)
        assert session.evaluate(f"fetch('{url}').then(reply => [mark, reply.status])") == [7, 200]
