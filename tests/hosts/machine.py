"""A machine under QEMU's software emulation. It reaches nothing, and is itself reached by SSH on loopback."""

import os
import subprocess

from tests.harness.ports import free_ports
from tests.harness.waiting import eventually
from tests.hosts import debian

_BOOT_S = 900


class Machine:
    def __init__(self, root, folder, user_data):
        self.console = folder / "console.log"
        self._port = free_ports()
        key, disk = folder / "key", folder / "disk"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        debian.write(root, "root/.ssh/authorized_keys", key.with_suffix(".pub").read_text())
        debian.write(root, "var/lib/cloud/seed/nocloud/user-data", user_data)
        subprocess.run(["mkfs.ext4", "-q", "-d", root, disk, "16G"], check=True, stdout=subprocess.DEVNULL)
        self._disk = disk
        self._process = subprocess.Popen(
            [
                *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", str(os.cpu_count()), "-m", "6144"),
                *("-kernel", root / "vmlinuz", "-initrd", root / "initrd.img"),
                *("-append", "root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off"),
                *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe", "-device", "virtio-rng-pci"),
                *("-nic", f"user,model=virtio,restrict=on,hostfwd=tcp:127.0.0.1:{self._port}-:22"),
                *("-display", "none", "-serial", f"file:{self.console}"),
            ],
            stdin=subprocess.DEVNULL,
        )
        options = [
            *("BatchMode=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=ERROR"),
            *("ConnectTimeout=60", "ControlMaster=auto", "ControlPersist=yes", f"ControlPath={folder}/ssh"),
        ]
        self._ssh = ["ssh", "-F", "none", "-i", key, "-p", str(self._port), *(f"-o{option}" for option in options)]

    def wait_for_boot(self):
        eventually(lambda: self.run("true").returncode == 0, _BOOT_S)

    def run(self, script):
        command = [*self._ssh, "root@127.0.0.1", "bash -se 2>&1"]
        return subprocess.run(command, input=script, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)

    def read(self, script):
        result = self.run(script)
        assert result.returncode == 0, result.stdout
        return result.stdout.strip()

    def reach(self, port, *, as_port):
        """Makes one of its ports one of ours."""
        self._control("forward", f"-L127.0.0.1:{as_port}:127.0.0.1:{port}")

    def offer(self, port):
        """Makes one of our ports one of its own."""
        self._control("forward", f"-R127.0.0.1:{port}:127.0.0.1:{port}")

    def close(self):
        subprocess.run([*self._ssh, "-O", "exit", "root@127.0.0.1"], capture_output=True)
        self._process.kill()
        self._process.wait()
        self._disk.unlink()

    def _control(self, order, *options):
        subprocess.run([*self._ssh, "-O", order, *options, "root@127.0.0.1"], check=True)
