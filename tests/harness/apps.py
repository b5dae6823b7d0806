"""Real web apps on loopback. Each keeps its data in one folder, where a test can check what an action did."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import httpx2

from tests.harness.ports import free_ports
from tests.harness.services import require
from tests.harness.waiting import eventually

TOOLS = Path(__file__).parents[2] / ".tools"
USER, PASSWORD = "tester", "correct-horse-7"


class App:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="app-"))
        self.port = free_ports()
        self.url = f"http://127.0.0.1:{self.port}"
        self.database = self.folder / "app.db"
        self._options = {"cwd": self.folder, "env": {"HOME": str(self.folder), "PATH": "/usr/bin:/bin"}}

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.database, timeout=10)) as conn, conn:
            return conn.execute(query, values).fetchall()

    def close(self):
        self._server.kill()
        self._server.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr

    def _serve(self, *command):
        with (self.folder / "log").open("w") as log:
            self._server = subprocess.Popen(command, stdout=log, stderr=log, **self._options)

        def answers():
            assert self._server.poll() is None, (self.folder / "log").read_text()
            with suppress(httpx2.TransportError):
                return httpx2.get(self.url, trust_env=False)

        eventually(answers, 90)


def _program(path):
    require((TOOLS / path).exists(), f"{path} (`scripts/install-test-tools`)")
    return TOOLS / path


class Django(App):
    """Its admin is at /admin/, with 300 users and 300 books. `django_site/` has the models."""

    def __init__(self):
        super().__init__()
        manage = [_program("apps/bin/django-admin")]
        site = str(Path(__file__).parents[1] / "apps" / "django_site")
        self._options["env"] |= {"PYTHONPATH": site, "DJANGO_SETTINGS_MODULE": "library.settings"}
        self._run(*manage, "shell", "-c", f"from library.seed import seed; seed({USER!r}, {PASSWORD!r})")
        self._serve(*manage, "runserver", "--noreload", f"127.0.0.1:{self.port}")


class Gitea(App):
    """With one user, who has the repository `demo`. Gitea refuses to run as root, so then it runs as `nobody`."""

    def __init__(self):
        super().__init__()
        settings = self.folder / "app.ini"
        settings.write_text(f"""
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {self.port}
ROOT_URL = {self.url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {self.database}
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
""")
        if os.geteuid() == 0:
            self._options |= {"user": "nobody", "group": "nogroup"}
            self._options["env"]["USER"] = "nobody"
            for path in (self.folder, settings):
                shutil.chown(path, "nobody")
        gitea = [_program("bin/gitea"), "--work-path", self.folder, "--config", settings]
        self._run(*gitea, "migrate")
        account = ["--username", USER, "--password", PASSWORD, "--email", "tester@example.com"]
        self._run(*gitea, "admin", "user", "create", "--admin", "--must-change-password=false", *account)
        self._serve(*gitea, "web")
        self.api("POST", "/user/repos", {"name": "demo", "auto_init": True, "default_branch": "main"})

    def api(self, method, path, body=None):
        address = f"{self.url}/api/v1{path}"
        reply = httpx2.request(method, address, json=body, auth=(USER, PASSWORD), trust_env=False, timeout=60)
        return reply.raise_for_status().json()


class JupyterLab(App):
    """Its sign-in page takes `PASSWORD` as the token. Its files are in `files`."""

    def __init__(self):
        super().__init__()
        self.files = self.folder / "files"
        self.files.mkdir()
        self._options["env"]["PATH"] += f":{TOOLS / 'apps/bin'}"
        self._serve(
            _program("apps/bin/jupyter-lab"),
            *("--allow-root", "--no-browser", "--ip=127.0.0.1", f"--port={self.port}"),
            f"--IdentityProvider.token={PASSWORD}",
            f"--ServerApp.root_dir={self.files}",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        )


class Datasette(App):
    """The table `orders`, of 500 rows, is at /app/orders."""

    def __init__(self):
        super().__init__()
        self.sql("CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT, city TEXT, total REAL)")
        self.sql("""
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
            INSERT INTO orders SELECT i, 'Item ' || i, iif(i % 3, 'Oslo', 'Lima'), i * 7 % 501 + 0.5 FROM n""")
        self._serve(_program("apps/bin/datasette"), self.database, "--port", str(self.port))
