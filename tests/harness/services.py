"""The real servers that tests need. In CI a missing one is a failure, and elsewhere a skip that says why."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.harness.ports import free_ports
from tests.harness.waiting import eventually


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


class Postgres:
    """A private cluster. Postgres refuses to run as root, so then it runs as the `postgres` user."""

    def __init__(self):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        require(installed[-1], "Postgres")
        self._programs = Path(installed[-1]).parent
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_ports()
        self._run("initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8")
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self._folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def private_redis():
    """Yields its URL."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "redis.sock")
        command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                eventually(socket.exists)
                yield f"unix://{socket}"
            finally:
                server.terminate()
