"""What Terraform renders for each host, pointed at real stores on this machine's loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import yaml

from cellwright import Cellwright
from tests.harness.cluster import ROOT, Certificate, answers, new_workspace, start_part
from tests.harness.minio import running_minio
from tests.harness.ports import free_ports
from tests.harness.services import private_redis, require
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually

TERRAFORM = ROOT / "infra" / "terraform"
SECRET = """a "$secret" with \\ and `marks` in it"""
BALANCER_IP = "192.0.2.10"


def run(program, *arguments, **options):
    require(shutil.which(program), program)
    env = os.environ | {"CHECKPOINT_DISABLE": "1"}
    result = subprocess.run([program, *arguments], env=env, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_hosts_module(folder):
    module = shutil.copytree(TERRAFORM / "modules" / "hosts", folder / "module")
    run("terraform", "init", cwd=module)
    return module


class Deployment:
    """`held` is an `ExitStack`, which stops whatever this starts."""

    def __init__(self, held, folder, postgres, release, node_settings):
        self.api_port, self.node_port, self.kms_port = range(first := free_ports(3), first + 3)
        self.url = f"http://127.0.0.1:{self.api_port}"
        self.folder = folder
        self._held = held
        bucket = held.enter_context(running_minio()).new_bucket()
        binding = json.dumps(["node-0", f"--endpoint=https://127.0.0.1:{self.node_port}", "--warm=1"])
        variables = {
            "release": release,
            "public_url": self.url,
            "balancer_ip": BALANCER_IP,
            "tunnel_token": "unused",
            "plane": {
                "database_url": postgres.new_database(),
                "redis_url": held.enter_context(private_redis()),
                "secret": SECRET,
                "metrics_token": "m",
                "settings": {"CELLWRIGHT_PORT": str(self.api_port), "AWS_EC2_METADATA_DISABLED": "true"},
            },
            "r2": {
                name.removeprefix("CELLWRIGHT_R2_").lower(): value for name, value in bucket.items() if "R2" in name
            },
            "kms": {
                **self._identity("kms"),
                "url": f"https://127.0.0.1:{self.kms_port}",
                "token": "t" * 32,
                "passphrase": "p" * 16,
                "device": "/dev/x",
            },
            "nodes": {"node-0": self._identity("node-0", binding)},
            "node_settings": {"CELLWRIGHT_ALLOW_EGRESS": '["localhost"]', **node_settings},
        }
        module = copy_hosts_module(folder)
        (module / "terraform.tfvars.json").write_text(json.dumps(variables))
        run("terraform", "apply", "-auto-approve", cwd=module)
        self.user_data = json.loads(run("terraform", "output", "-json", "cloud_init", cwd=module))
        self.roots = {host: self._unpack(host) for host in self.user_data}

    def environment(self, host):
        """Only the paths and the addresses to listen on differ from a real host's."""
        root = self.roots[host]
        moved = {"0.0.0.0": "127.0.0.1", ":8701": f":{self.node_port}", ":8702": f":{self.kms_port}", '"/': f'"{root}/'}
        lines = (root / "etc/cellwright/env").read_text().splitlines()
        for old, new in moved.items():
            lines = [line if "_DIR=" in line else line.replace(old, new) for line in lines]
        script = "set -a\n" + "\n".join(lines) + "\nenv -0"
        pairs = (entry.partition("=") for entry in run("sh", "-c", script).split("\0"))
        return {name: value for name, _, value in pairs if name.startswith(("CELLWRIGHT_", "AWS_EC2"))}

    def start(self, *hosts):
        """Runs the plane here, and these other hosts too. Returns a client of a new workspace."""
        for host in ("kms", "api", "jobs", *hosts):
            part = start_part(host.partition("-")[0], self.environment(host), self.folder / f"{host}.log")
            self._held.enter_context(closing(part))
        eventually(lambda: answers(f"{self.url}/readyz"), 60)
        self.api_key = new_workspace(self.environment("jobs"))["api_key"]
        return self._held.enter_context(Cellwright(self.url, self.api_key))

    def _identity(self, name, node=""):
        certificate = Certificate(self.folder, name)
        query = {"certificate": certificate.pem, "command": COMMAND[0], "secret": SECRET, "node": node}
        signed = json.loads(run(sys.executable, TERRAFORM / "identity.py", input=json.dumps(query)))
        return {"certificate": certificate.pem, "private_key": certificate.key, **signed}

    def _unpack(self, host):
        cloud_config, root = yaml.safe_load(self.user_data[host]), self.folder / "hosts" / host
        for file in cloud_config["write_files"]:
            path = root / file["path"].lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(file["content"])
        assert cloud_config["runcmd"][0][0] in [file["path"] for file in cloud_config["write_files"]]
        return root
