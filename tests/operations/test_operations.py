import json
import re
import signal
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from tests.harness.cdp import RawCdp
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

MONITORING = Path(__file__).parents[2] / "infra" / "monitoring"


@pytest.fixture(scope="module")
def operated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operated")
    env = {
        "CELLWRIGHT_METRICS_TOKEN": "metrics",
        "CELLWRIGHT_DRAIN_FILE": str(folder / "draining"),
        "CELLWRIGHT_CREATE_WAIT_S": "0.5",
    }
    with closing(Stack(folder, env=env)) as stack:
        yield stack


def operate(stack, *arguments, data=None):
    result = stack.cli(*arguments, "--data-dir", data or stack.data)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_metrics_hold_all_that_the_dashboard_and_alerts_ask_for(operated):
    assert operated.http().get("/metrics").status_code == 401
    with operated.sdk().sessions.create() as session:
        session.evaluate("1")
        metrics = operated.http("metrics").get("/metrics").text
    assert 'cellwright_node_sessions{node="local"} 1.0' in metrics
    assert session.id not in metrics
    asked = "".join(file.read_text() for file in MONITORING.iterdir())
    wanted = re.findall(r"cellwright_\w+", asked) + re.findall(r'route=\\"([^\\]+)', asked)
    assert [name for name in wanted if name not in metrics] == []


def test_a_request_id_follows_a_call_to_the_node(operated):
    session = operated.sdk().sessions.create()
    reply = operated.http().delete(f"/v1/sessions/{session.id}?x=secret", headers={"X-Request-Id": "trace-me-1"})
    assert reply.headers["X-Request-Id"] == "trace-me-1"

    def parts():
        return {json.loads(line)["part"] for line in operated.log.read_text().splitlines() if "trace-me-1" in line}

    eventually(lambda: parts() == {"api", "node"})
    assert "x=secret" not in operated.log.read_text()


def test_a_draining_replica_fails_its_checks_but_serves_until_it_stops(operated):
    http = operated.http()
    with operated.sdk().sessions.create() as session, RawCdp(session.cdp_url) as cdp:
        (operated.folder / "draining").touch()
        assert [http.get(path).status_code for path in ("/healthz", "/readyz", "/v1/sessions")] == [503, 503, 200]
        (operated.folder / "draining").unlink()
        operated.kill("api-0", signal.SIGTERM)
        with pytest.raises(ConnectionClosed):
            cdp.socket.recv(10)
        assert session.evaluate("1") == 1


@pytest.mark.slow
def test_a_draining_node_keeps_its_sessions_through_an_upgrade_and_takes_no_more(operated):
    session = operated.sdk().sessions.create()
    operate(operated, "fleet", "drain", "local")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(operate, operated, "fleet", "drain", "local", "--wait")
        operated.kill("node", signal.SIGTERM)
        assert session.evaluate("1") == 1
        assert operated.http().post("/v1/sessions").status_code == 503
        assert json.loads(operate(operated, "fleet", "list", "--json"))[0]["state"] == "draining"
        assert not waiting.done()
        session.close()
        assert "0 sessions and recordings left" in waiting.result()
    assert operated.http().get(f"/v1/sessions/{session.id}/recording").status_code == 200
    operate(operated, "fleet", "undrain", "local")
    operated.sdk().sessions.create().close()


def test_doctor(operated, tmp_path):
    assert "FAIL" not in operate(operated, "doctor")
    operated.redis.config_set("maxmemory-policy", "allkeys-lru")
    result = operated.cli("doctor", "--data-dir", operated.data)
    operated.redis.config_set("maxmemory-policy", "noeviction")
    assert (result.returncode, re.findall(r"FAIL +(\w+)", result.stdout)) == (1, ["Redis"])
    assert "holds no installation" in operated.cli("doctor", "--data-dir", tmp_path / "typo").stderr


@pytest.mark.slow
def test_a_backup_restores_with_its_root_key_and_then_moves_to_postgres(operated, make_stack, postgres, site, tmp_path):
    url = site.page("")
    with operated.sdk().sessions.create(url, profile={"name": "mine"}, metadata={"kept": "é"}) as session:
        session.evaluate("localStorage.token = 'sealed'")
    eventually(lambda: operated.http().get(f"/v1/sessions/{session.id}/recording").status_code == 200)
    operate(operated, "backup", archive := tmp_path / "backup.tar")
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    assert "overwrites nothing" in operated.cli("restore", archive, "--data-dir", operated.data).stderr

    operate(operated, "restore", archive, data=tmp_path / "new" / "data")
    database = postgres.new_database()
    operate(operated, "move-to-postgres", database, data=tmp_path / "new" / "data")
    assert "already has" in operated.cli("move-to-postgres", database, "--data-dir", tmp_path / "new" / "data").stderr
    (tmp_path / "new" / "data" / "cellwright.db").unlink()
    with closing(Stack(tmp_path / "new")) as restored:
        client = restored.sdk(operated.api_key)
        assert [found.id for found in client.sessions.list(metadata={"kept": "é"})] == [session.id]
        assert restored.http().get(f"/v1/sessions/{session.id}/recording").status_code == 200
        with client.sessions.create(url, profile={"name": "mine"}) as again:
            assert again.evaluate("localStorage.token") == "sealed"

        # As in production: the stores by their variables, and the keyring from the key service.
        restored.env = restored.plane_environment
        assert restored.cli("backup", archive).returncode == 0
        with tarfile.open(archive) as tar:
            assert {name.split("/")[0] for name in tar.getnames()} == {
                "manifest.json",
                "keyring.json",
                "cellwright.db",
                "storage",
            }
        restored.env["CELLWRIGHT_DATABASE_URL"] = postgres.new_database()
        assert restored.cli("restore", archive, "--keyring", tmp_path / "keyring.json").returncode == 0
        assert (tmp_path / "keyring.json").read_bytes() == (operated.data / "keyring.json").read_bytes()


def test_a_damaged_backup_restores_nothing(operated, tmp_path):
    (tmp_path / "bad.tar").write_bytes(b"not a tar file")
    assert "not a whole" in operated.cli("restore", tmp_path / "bad.tar", "--data-dir", tmp_path / "data").stderr
    assert not (tmp_path / "data").exists()
