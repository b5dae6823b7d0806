import json
import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import docker
import pytest

from tests.harness.cluster import Cable, Certificate, Part, answers, run_command, start_nginx, start_part
from tests.harness.ports import free_ports
from tests.harness.services import Postgres
from tests.harness.waiting import eventually

LOST_AFTER_S = 25


class Production(ExitStack):
    """nginx, two replicas, a jobs worker, the key service, Postgres, Redis, and two nodes with Docker cells."""

    def __init__(self, folder, capacity):
        super().__init__()
        self.folder = folder
        self.parts, self.cables = {}, {}
        self.sockets = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.postgres = self.enter_context(closing(Postgres()))
        balancer, *replicas, redis, kms = range(first := free_ports(5), first + 5)
        self.url, self.replica_ports = f"http://127.0.0.1:{balancer}", replicas
        certificate = Certificate(folder, "kms")
        self.env = {
            "CELLWRIGHT_DATABASE_URL": self.postgres.new_database(),
            "CELLWRIGHT_REDIS_URL": f"redis://127.0.0.1:{redis}",
            "CELLWRIGHT_SECRET": "s" * 32,
            "CELLWRIGHT_KMS_URL": f"https://127.0.0.1:{kms}",
            "CELLWRIGHT_KMS_TOKEN": "t" * 32,
            "CELLWRIGHT_KMS_FINGERPRINT": certificate.fingerprint,
            "CELLWRIGHT_STORAGE_DIR": str(folder / "storage"),
            "CELLWRIGHT_ALLOW_EGRESS": '["localhost"]',
            "CELLWRIGHT_NODE_LOST_AFTER_S": str(LOST_AFTER_S),
            "CELLWRIGHT_PUBLIC_URL": self.url,
        }
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", "", "--dir", folder]
        self._keep("redis", Part(command, {}, folder / "redis.log"))
        self._start(
            "kms",
            {
                **certificate.env,
                "CELLWRIGHT_KMS_LISTEN": self.env["CELLWRIGHT_KMS_URL"],
                "CELLWRIGHT_KMS_TOKEN": self.env["CELLWRIGHT_KMS_TOKEN"],
                "CELLWRIGHT_KMS_KEYRING": str(folder / "keyring.json"),
                "CELLWRIGHT_KMS_PASSPHRASE": "p" * 16,
            },
        )
        for number, port in enumerate(replicas):
            self._start(f"api-{number}", self.env | {"CELLWRIGHT_PORT": str(port)})
        self._start("jobs", self.env)
        self._keep("nginx", start_nginx(folder, balancer, replicas))
        for name in ("node-0", "node-1"):
            self._start_node(name, balancer, capacity)
        eventually(lambda: all(answers(f"http://127.0.0.1:{port}/readyz") for port in replicas), 60)
        eventually(lambda: len(json.loads(self.command("fleet", "list", "--json"))) == 2, 60)

    def command(self, *arguments):
        result = run_command(self.env, *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def destroy_host(self, name):
        self.parts[name].kill()
        engine = docker.from_env(version="auto")
        for browser in (self.folder / name / "browsers").glob("*"):
            for cell in engine.containers.list(all=True, filters={"name": browser.name}, ignore_removed=True):
                cell.remove(force=True)
        shutil.rmtree(self.folder / name, ignore_errors=True)

    def _start_node(self, name, balancer, capacity):
        port, certificate = free_ports(), Certificate(self.folder, name)
        inward, outward = self.cables[name] = [self.enter_context(closing(Cable(to))) for to in (port, balancer)]
        binding = [f"--endpoint=https://127.0.0.1:{inward.port}", f"--fingerprint={certificate.fingerprint}"]
        credential = self.command("admin", "node-credential", name, *binding, "--warm=1", f"--capacity={capacity}")
        self.callback(self.destroy_host, name)
        self._start(
            name,
            {
                **certificate.env,
                "CELLWRIGHT_NODE_CREDENTIAL": credential,
                "CELLWRIGHT_NODE_LISTEN": f"https://127.0.0.1:{port}",
                "CELLWRIGHT_PLANE_URLS": json.dumps([f"http://127.0.0.1:{outward.port}"]),
                "CELLWRIGHT_NODE_DIR": str(self.folder / name),
                "CELLWRIGHT_SOCKET_DIR": str(self.sockets / name),
                "CELLWRIGHT_ALLOW_EGRESS": '["localhost"]',
                "CELLWRIGHT_ALLOW_NO_APPARMOR": "1",
            },
        )

    def _start(self, name, env):
        self._keep(name, start_part(name.partition("-")[0], env, self.folder / f"{name}.log"))

    def _keep(self, name, part):
        self.parts[name] = self.enter_context(closing(part))


@pytest.fixture
def production(tmp_path, cell_image):
    with Production(tmp_path, capacity=24) as running:
        yield running
