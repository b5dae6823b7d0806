import json
from contextlib import asynccontextmanager

import pytest
from aiohttp.test_utils import TestClient, TestServer

from cellwright_core.infra.secrets.service import Secrets
from cellwright_kms.keyring import Keyring
from cellwright_kms.main import create_app
from cellwright_plumbing.sealing import SealError
from cellwright_plumbing.transport import open_client
from cellwright_protocol.kms import PlainKey

PASSPHRASE, TOKEN = "a long enough passphrase", "t" * 32
PLAIN = {"context": "wsp_1", "key": "ab" * 32}


@asynccontextmanager
async def key_service(path):
    app = create_app(Keyring(path, PASSPHRASE), TOKEN)
    async with TestClient(TestServer(app), headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        yield client


async def test_it_answers_only_to_its_bearer_and_for_the_same_context(tmp_path):
    async with key_service(tmp_path / "keyring.json") as kms:
        for path in ("/wrap", "/unwrap", "/rotate"):
            assert (await kms.post(path, json=PLAIN, headers={"Authorization": "Bearer wrong"})).status == 401
        wrapped = await (await kms.post("/wrap", json=PLAIN)).json()
        assert PLAIN["key"] not in wrapped["wrapped"]
        assert await (await kms.post("/unwrap", json=wrapped)).json() == PLAIN
        assert (await kms.post("/unwrap", json=wrapped | {"context": "wsp_2"})).status == 400
        assert (await kms.post("/unwrap", json=wrapped | {"version": 9})).status == 409


def test_the_keyring_is_sealed_and_keeps_every_version(tmp_path):
    path = tmp_path / "keyring.json"
    keyring = Keyring(path, PASSPHRASE)
    old = keyring.wrap(PlainKey(**PLAIN))
    keyring.rotate()
    assert path.stat().st_mode & 0o777 == 0o600
    assert not any(key.hex() in path.read_text() for key in keyring._keys.values())

    reopened = Keyring(path, PASSPHRASE)
    assert (reopened.unwrap(old).key, reopened.wrap(PlainKey(**PLAIN)).version) == (PLAIN["key"], 2)
    with pytest.raises(ValueError, match="does not open"):
        Keyring(path, "another passphrase entirely")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(ValueError, match="later release"):
        Keyring(path, PASSPHRASE)


async def test_rotating_the_root_key_loses_no_secret(stack, plane, workspace):
    def root_version():
        return stack.sql("select root_version from data_keys where workspace_id = :id", id=workspace.id)[0][0]

    sealed = await plane.secrets.seal(workspace.id, "cred_1", b"hunter2")
    before = root_version()
    rotated = stack.cli("admin", "rotate-root-key", "--data-dir", stack.data)
    assert f"Root key {before + 1} now wraps" in rotated.stdout, rotated.stderr
    assert root_version() == before + 1

    async with open_client(plane.settings.kms_url, plane.settings.kms_token.get_secret_value()) as kms:
        uncached = Secrets(plane.db, kms)
        assert await uncached.unseal(workspace.id, "cred_1", sealed) == b"hunter2"
        with pytest.raises(SealError):
            await uncached.unseal(workspace.id, "cred_2", sealed)
