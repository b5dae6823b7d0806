"""The Compose file, started whole. `tests/compose/run` gives these checks their engine and their network."""

import json
import re
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import closing, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from cellwright import Cellwright
from tests.harness.cluster import ROOT, Part
from tests.harness.waiting import eventually

pytestmark = pytest.mark.timeout(600)

URL = "https://127.0.0.1:8443"
SITE_ADDRESS = "10.200.0.1"
PASSWORD = "correct horse battery"
IMAGES = {"CELLWRIGHT": "server", "NGINX": "nginx", "VALKEY": "valkey", "POSTGRES": "postgres"}
TLS_PROXY = """
daemon off; master_process off; pid proxy.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:8443 ssl;
        ssl_certificate proxy.crt;
        ssl_certificate_key proxy.key;
        location / {
            proxy_pass http://127.0.0.1:8700;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }
    }
}
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Deployment:
    def __init__(self, folder):
        self.folder = folder
        self.compose = partial(run, "docker-compose", cwd=folder / "infra" / "compose")
        self.certificate = str(folder / "proxy.crt")

    def admin(self, *arguments):
        return self.compose("exec", "-T", "jobs", "cellwright", "admin", *arguments).strip()

    def visitor(self, address="127.0.0.1", key=None):
        transport = httpx.HTTPTransport(
            verify=ssl.create_default_context(cafile=self.certificate), local_address=address
        )
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=URL, transport=transport, headers=headers, timeout=60)

    def until_it_serves(self):
        def serves():
            with suppress(httpx.TransportError), self.visitor(key=self.workspace["api_key"]) as http:
                reply = http.post("/v1/sessions", json={})
                assert reply.status_code == 201, reply.text
                return http.delete(f"/v1/sessions/{reply.json()['id']}").is_success

        eventually(serves, 90)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    assert b"tests/compose/run" in Path("/proc/1/cmdline").read_bytes(), "start these with tests/compose/run"
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text("<!doctype html><a href=more.html>Learn more</a>")
    (folder / "more.html").write_text("<!doctype html><h1>More</h1><input id=p type=password>")
    run("ip", "address", "add", SITE_ADDRESS, "dev", "lo")
    with ThreadingHTTPServer((SITE_ADDRESS, 8080), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://{SITE_ADDRESS}:8080"
        server.shutdown()


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, page):
    folder = tmp_path_factory.mktemp("deployment")
    project = folder / "infra" / "compose"
    shutil.copytree(ROOT / "infra" / "compose", project, ignore=shutil.ignore_patterns("*.env"))
    shutil.copytree(ROOT / "cell", folder / "cell")
    run(ROOT / "infra" / "compose" / "write-env", URL, cwd=project)
    with (project / ".env").open("a") as env:
        env.writelines(f"{name}_IMAGE=cellwright-trial:{tag}\n" for name, tag in IMAGES.items())
    run("docker", "tag", "cellwright-trial:cell", "cellwright-cell:latest")
    node = [f"CELLWRIGHT_ALLOW_EGRESS={json.dumps([SITE_ADDRESS])}"]
    if "apparmor" not in run("docker", "info", "--format", "{{.SecurityOptions}}"):
        node.append("CELLWRIGHT_ALLOW_NO_APPARMOR=1")
    (project / "node.env").write_text("\n".join(node))

    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=proxy -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-out", "proxy.crt", "-keyout", "proxy.key", cwd=folder)
    (folder / "proxy.conf").write_text(TLS_PROXY)
    proxy = Part(["nginx", "-p", folder, "-c", "proxy.conf", "-e", "stderr"], {}, folder / "proxy.log")
    made = Deployment(folder)
    with closing(proxy), pytest.MonkeyPatch.context() as patch:
        try:
            made.compose("up", "--detach", "--wait")
            made.workspace = json.loads(made.admin("create-workspace", "Main", "--json"))
            patch.setenv("CELLWRIGHT_URL", URL)
            patch.setenv("CELLWRIGHT_API_KEY", made.workspace["api_key"])
            for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
                patch.setenv(name, made.certificate)
            made.until_it_serves()
            yield made
        finally:
            print(made.compose("logs", "--tail", "30"))
            made.compose("down", "--volumes")


def test_the_readme_example_runs_in_a_cell(deployment, page, tmp_path):
    example = re.search(r"```python\n(.*?)```", Path(ROOT, "README.md").read_text(), re.DOTALL)[1]
    assert "https://example.com" in example
    assert 'link "Learn more"' in run(sys.executable, "-c", example.replace("https://example.com", page), cwd=tmp_path)
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")


def test_nothing_restarted_and_the_doctor_finds_no_fault(deployment):
    containers = deployment.compose("ps", "--all", "--quiet").split()
    states = run("docker", "inspect", "--format", "{{.Name}} {{.State.Status}} {{.RestartCount}}", *containers)
    assert [line for line in states.splitlines() if not line.endswith((" running 0", " exited 0"))] == []
    deployment.compose("exec", "-T", "jobs", "cellwright", "doctor")


def test_the_vault_recordings_and_files_work(deployment, page):
    with Cellwright(api_key=deployment.workspace["admin_key"]) as client:
        client.credentials.create("site", origins=[page], fields={"password": PASSWORD})
        with client.sessions.create(f"{page}/more.html") as session:
            session.fill_credential("#p", "site", "password")
            session.navigate(page)
    with deployment.visitor(key=deployment.workspace["api_key"]) as http:
        eventually(lambda: http.get(f"{session.path}/recording").status_code == 200, 60)
        running = http.post("/v1/sessions", json={}).json()["id"]
        file = http.post(f"/v1/sessions/{running}/files", files={"file": ("a.pdf", b"%PDF")}).json()
        fetched = http.get(f"/v1/sessions/{running}/files/{file['id']}")
        assert (fetched.content, fetched.headers.get_list("cache-control")) == (b"%PDF", ["no-store"])
        http.delete(f"/v1/sessions/{running}").raise_for_status()


def test_wrong_passwords_lock_out_only_whoever_sent_them(deployment):
    link = deployment.admin("invite", "ada@example.com", "--workspace", deployment.workspace["id"])
    login = {"email": "ada@example.com", "password": PASSWORD}
    with deployment.visitor("127.0.0.2") as ada, deployment.visitor("127.0.0.3") as stranger:
        ada.post("/v1/auth/accept", json={"token": link.partition("=")[2], "password": PASSWORD}).raise_for_status()
        statuses = []
        for number in range(12):
            forged = dict.fromkeys(["X-Forwarded-For", "X-Real-IP", "CF-Connecting-IP"], f"127.0.1.{number}")
            statuses.append(
                stranger.post("/v1/auth/signin", json=login | {"password": "x"}, headers=forged).status_code
            )
        assert statuses == [401] * 10 + [429] * 2
        assert ada.post("/v1/auth/signin", json=login).status_code == 200
        assert {found["address"] for found in ada.get("/v1/account/web-sessions").json()["data"]} == {"127.0.0.2"}


def test_a_session_outlasts_new_containers_for_the_node_and_the_replicas(deployment, page):
    with Cellwright() as client, client.sessions.create(page) as session:
        deployment.compose("up", "--detach", "--wait", "--force-recreate", "node", "api-0", "api-1", "jobs", "kms")
        deployment.until_it_serves()
        assert "More" in session.click("a").snapshot


def test_everything_is_kept_across_down_and_up(deployment, page):
    with Cellwright(api_key=deployment.workspace["admin_key"]) as client:
        client.credentials.create("kept", origins=[page], fields={"password": PASSWORD})
        deployment.compose("down")
        deployment.compose("up", "--detach", "--wait")
        deployment.until_it_serves()
        with client.sessions.create(f"{page}/more.html") as session:
            assert session.fill_credential("#p", "kept", "password").ok
