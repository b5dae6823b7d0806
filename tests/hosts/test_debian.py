"""A node installed on Debian 13 by cloud-init, from what Terraform renders, with AppArmor enforcing.

The plane runs outside the machine, as it does in production. The tests share the machine, and run in order.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.harness.cluster import ROOT, run_command
from tests.harness.deployment import BALANCER_IP, Deployment
from tests.harness.readme import readme_example
from tests.harness.waiting import eventually
from tests.hosts import debian
from tests.hosts.machine import Machine

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(3600)]

RELEASE = "/opt/cellwright/current/bin"
PYTEST = f"cd /opt/checkout; PYTHONPATH=/opt/test-libraries CI=1 {RELEASE}/python -m pytest -q --timeout 900"
# As Ubuntu treats a program that has no profile: it may do anything but make a user namespace.
UBUNTU = """
abi <abi/4.0>,
profile like-ubuntu flags=(attach_disconnected, mediate_deleted) {
  deny userns,
  /{,**} rwlkm, /** pix, capability, dbus, mount, network, pivot_root, ptrace, signal, umount, unix,
}
"""


@pytest.fixture(scope="module")
def host(postgres, cell_image):
    sha256 = subprocess.check_output([ROOT / "scripts" / "build-release"], text=True).strip()
    root = debian.base_system()
    debian.add_release(root, ROOT / "dist" / "cellwright-release.tar.gz", sha256)
    with ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        release = {"url": "file:///opt/release.tar.gz", "sha256": sha256}
        deployment = Deployment(held, folder, postgres, release, {})
        machine = held.enter_context(closing(Machine(root, folder, deployment.user_data["node-0"])))
        machine.wait_for_boot()
        client = deployment.start()
        machine.offer(deployment.api_port)
        machine.reach(8701, as_port=deployment.node_port)
        yield SimpleNamespace(machine=machine, deployment=deployment, client=client)


def doctor(host):
    return run_command(host.deployment.environment("jobs"), "doctor")


def wait_for_node(host):
    def registered():
        found = doctor(host)
        assert found.returncode == 0, found.stdout + host.machine.read("journalctl --unit cellwright --lines 40")
        return True

    eventually(registered, 600)


def test_cloud_init_installs_the_node_with_no_error_or_warning(host):
    host.machine.read("cloud-init status --wait --long || { tail -n 40 /var/log/cloud-init-output.log; exit 1; }")
    assert "cellwright-cell (enforce)" in host.machine.read("cat /sys/kernel/security/apparmor/profiles")
    wait_for_node(host)


def test_the_readmes_example_runs_in_a_cell_on_the_installed_node(host, site, tmp_path):
    host.machine.offer(site.port)
    program, check = readme_example(site)
    env = os.environ | {"CELLWRIGHT_URL": host.deployment.url, "CELLWRIGHT_API_KEY": host.deployment.api_key}
    output = subprocess.check_output([sys.executable, "-c", program], env=env, cwd=tmp_path, text=True)
    check(output, (tmp_path / "page.png").read_bytes())
    confined = "ps -e -o label:40,comm | awk '/chromium/ {print $1, $2}' | sort -u"
    eventually(lambda: host.machine.read(confined) == "cellwright-cell (enforce)", 120)


def test_files_pass_in_and_out_and_apparmor_denies_the_browser_nothing(host, site, tmp_path):
    host.machine.offer(site.port)
    (tmp_path / "sent.txt").write_text("sent")
    html = """<input type=file><a download=kept.txt href="data:,kept">Get</a><canvas id=c></canvas>"""
    with host.client.sessions.create(site.page(html)) as session:
        session.upload("input", tmp_path / "sent.txt")
        assert session.evaluate("document.querySelector('input').files[0].text()") == "sent"
        assert session.evaluate("!!c.getContext('webgl')")
        session.click("a")
        [kept] = eventually(lambda: [f for f in session.files() if (f.kind, f.status) == ("download", "complete")])
        session.download(kept, tmp_path / "kept.txt")
    assert (tmp_path / "kept.txt").read_text() == "kept"
    assert [line for line in host.machine.read("journalctl --dmesg").splitlines() if '"DENIED"' in line] == []
    assert "is left" not in host.machine.read("journalctl --unit cellwright")


def test_doctor_and_a_starting_node_give_chromiums_reason_and_the_fix(host):
    profile = "/etc/apparmor.d/cellwright-cell"
    host.machine.read(f"sed 's,abi/3.0,abi/4.0,' {profile} | apparmor_parser --replace")
    try:
        examined = doctor(host)
        host.machine.read("systemctl restart cellwright")
        log = eventually(lambda: re.findall(r"(?s)cannot load a page.*apparmor`", node_log(host)), 600)[0]
    finally:
        host.machine.read(f"{RELEASE}/cellwright cell apparmor")
    assert examined.returncode == 1
    for told in (examined.stdout, log):
        assert re.search(r"credentials\.cc.*Check failed.*Permission denied|No usable sandbox", told), told
        assert "`cellwright cell apparmor`" in told
    wait_for_node(host)
    host.machine.read("systemctl stop cellwright")


def node_log(host):
    return host.machine.read("journalctl --unit cellwright --output cat")


def test_the_whole_gate_passes_with_nothing_skipped(host):
    summary = host.machine.read(f"{PYTEST} tests/cell/test_gate.py").splitlines()[-1]
    print(summary)
    assert re.fullmatch(r"\d\d+ passed in .*", summary)


@pytest.mark.parametrize("user", ["person", "root"])
def test_where_user_namespaces_are_denied_setup_lets_up_seal_its_browsers(host, user):
    host.machine.read(f"""
        id person || useradd --create-home person
        echo 'person ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/person
        apparmor_parser --replace <<'END'{UBUNTU}END
        rm -rf /usr/local/libexec/cellwright
    """)
    confined = f"aa-exec --profile like-ubuntu -- sudo --user {user} --set-home"
    refused = host.machine.run(f"cd /; {confined} {RELEASE}/cellwright up --runtime process --port 18700")
    assert refused.returncode == 1
    assert "Run `cellwright setup` to allow them" in refused.stdout
    host.machine.read(f"cd /; {confined} {RELEASE}/cellwright setup")
    tests = f"{PYTEST} -p no:cacheprovider tests/cell/test_sandbox.py -k raw_cdp_reads"
    assert "1 passed" in host.machine.read(f"{confined} sh -c '{tests}' </dev/null")


def test_a_replicas_host_takes_packets_that_are_addressed_to_the_load_balancer(host):
    unit = "etc/systemd/system/cellwright-balancer.service"
    api = host.deployment.roots["api"]
    assert "Wants=cellwright-balancer.service" in (api / "etc/systemd/system/cellwright.service").read_text()
    # A namespace inside the machine stands in for the private network, and forwards as the load balancer does.
    host.machine.read(f"""
        printf '[Match]\\nName=eth1\\n[Network]\\nAddress=192.0.2.1/24\\n' >/etc/systemd/network/private.network
        networkctl reload
        ip netns add private
        ip link add eth1 type veth peer name eth0 netns private
        ip -n private address add 192.0.2.2/24 dev eth0
        ip -n private link set eth0 up
        ip -n private route add {BALANCER_IP} via 192.0.2.1
        /lib/systemd/systemd-networkd-wait-online --interface eth1
        cat >/{unit} <<'END'\n{(api / unit).read_text()}\nEND
    """)
    greeting = f"ip netns exec private socat -T 5 - TCP:{BALANCER_IP}:22,connect-timeout=5 </dev/zero | head -c 4"
    assert "SSH-" not in host.machine.run(greeting).stdout
    host.machine.read("systemctl start cellwright-balancer")
    eventually(lambda: "SSH-" in host.machine.run(greeting).stdout, 60)
    host.machine.read("systemctl restart systemd-networkd; /lib/systemd/systemd-networkd-wait-online -i eth1")
    eventually(lambda: "SSH-" in host.machine.run(greeting).stdout, 60)
    assert host.machine.read("cat /proc/sys/net/ipv4/conf/eth1/arp_announce") == "2"
