"""A real `cellwright up`, in a folder of its own."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import redis
from sqlalchemy import text

from cellwright import Cellwright
from cellwright_cli.embedded.first_run import ADMIN_KEY, AGENT_KEY
from cellwright_cli.embedded.home import Home
from cellwright_core.domains.keys.repository import issue_key
from cellwright_core.domains.workspaces.repository import create_workspace
from cellwright_core.infra.database.connection import Database
from tests.harness.ports import free_ports
from tests.harness.waiting import eventually

COMMAND = [str(Path(sys.executable).with_name("cellwright"))]


@dataclass(frozen=True)
class Workspace:
    id: str
    api_key: str
    admin_key: str


class Stack:
    def __init__(
        self, folder, *flags, runtime="process", replicas=1, warm=1, allow=("localhost",), env=None, command=COMMAND
    ):
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "log"
        self.port = free_ports(replicas)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CELLWRIGHT_")}
        self.env |= {"XDG_CONFIG_HOME": str(folder / "config"), "CELLWRIGHT_LOG_LEVEL": "info", **(env or {})}
        self._command = [
            *(*command, "up", "--json", "--data-dir", self.data, "--port", str(self.port)),
            *(("--runtime", runtime) if runtime else ()),
            *("--replicas", str(replicas), "--warm", str(warm), *(f"--allow-egress={target}" for target in allow)),
            *flags,
        ]
        self._clients = []
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=log, env=self.env)
        with self.process.stdout:
            line = self.process.stdout.readline()
        assert line, f"up did not start:\n{self.log.read_text()}"
        self.info = json.loads(line)
        self.url, self.replicas = self.info["url"], self.info["replicas"]
        self.api_key, self.admin_key = self.info["api_key"], self.info["admin_key"]

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def close(self):
        for client in self._clients:
            client.close()
        self.stop()

    def http(self, key=None, replica=0):
        """An httpx client, which never retries. `key=""` is anonymous."""
        key = self.api_key if key is None else key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self._keep(httpx.Client(base_url=self.replicas[replica], headers=headers, timeout=60, verify=False))

    def sdk(self, key=None, replica=0, **options):
        return self._keep(Cellwright(self.replicas[replica], key or self.api_key, **options))

    def cli(self, *arguments, **options):
        return subprocess.run([*COMMAND, *arguments], env=self.env, capture_output=True, text=True, **options)

    @cached_property
    def plane_environment(self):
        return Home(self.data).plane_environment() | self.env

    @property
    def sockets(self):
        return Home(self.data).sockets

    @cached_property
    def db(self):
        return self._keep(Database(self.plane_environment["CELLWRIGHT_DATABASE_URL"]))

    @cached_property
    def redis(self):
        return self._keep(redis.from_url(self.info["redis_url"]))

    def sql(self, statement, **values):
        with self.db.engine.begin() as conn:
            result = conn.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def new_workspace(self, *, operator_made=True, max_sessions=None):
        with self.db.engine.begin() as conn:
            conn.info["tasks"] = []
            workspace = create_workspace(conn, "Test", operator_made=operator_made, max_sessions=max_sessions)
            return Workspace(workspace.id, *(issue_key(conn, workspace.id, key).key for key in (AGENT_KEY, ADMIN_KEY)))

    def pid(self, child):
        return json.loads((self.data / "up.json").read_text())["pids"][child]

    def send_signal(self, child, number):
        os.killpg(self.pid(child), number)

    def kill(self, child, number=signal.SIGKILL):
        """Ends a child, and returns once `up` has started the next, which may not be ready yet."""
        before = self.pid(child)
        os.killpg(before, number)
        eventually(lambda: self.pid(child) != before)

    def _keep(self, client):
        self._clients.append(client)
        return client
