import os
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import httpx
import pytest

from cellwright_core.infra.storage.backends import open_storage
from cellwright_core.infra.storage.base import MissingObjectError
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.workflows.recordings import upkeep
from cellwright_wire.errors import UnavailableError
from tests.harness.waiting import eventually
from tests.memory.pages import stored


def storage_from(env):
    with mock.patch.dict(os.environ, env):
        return open_storage(StorageSettings())


@pytest.fixture(params=["folder", "r2"])
def storage(request, tmp_path):
    if request.param == "folder":
        return storage_from({"CELLWRIGHT_STORAGE_DIR": str(tmp_path / "storage")})
    return storage_from(request.getfixturevalue("minio").new_bucket())


@pytest.mark.parametrize("size", [10, 5 * 2**20, 5 * 2**20 + 1])
async def test_an_object_is_whole_or_absent(storage, size):
    data = os.urandom(size)

    async def failing_at_the_end():
        yield data
        raise ValueError("the checksum is wrong")

    with pytest.raises(ValueError, match="checksum"):
        await storage.put("w/a/key", failing_at_the_end())
    assert (await storage.objects("w/"), await storage.size("w/a/key")) == ([], None)
    with pytest.raises(MissingObjectError):
        await storage.read("w/a/key", 0, 1)

    await storage.put_bytes("w/a/key", data)
    assert await storage.read("w/a/key", 0, size) == data
    assert await storage.read("w/a/key", 3, 4) == data[3:7]
    await storage.put_bytes("w2/key", b"1")
    await storage.delete_all("w/")
    assert (await storage.objects("w/"), await storage.size("w2/key")) == ([], 1)


async def test_a_link_lasts_an_hour_and_a_missing_bucket_is_not_a_missing_object(minio):
    env = minio.new_bucket()
    storage = storage_from(env)
    await storage.put_bytes("w/key", b"data")
    link = await storage.link("w/key", "a.tar.gz", "application/gzip")
    reply = httpx.get(link, trust_env=False)
    assert (reply.content, reply.headers["content-disposition"]) == (b"data", 'attachment; filename="a.tar.gz"')
    assert "X-Amz-Expires=3600" in link
    with pytest.raises(UnavailableError):
        await storage_from(env | {"CELLWRIGHT_R2_BUCKET": "mistyped"}).size("w/key")


def test_half_an_r2_configuration_stops_start_up_with_the_missing_names(stack):
    env = stack.plane_environment | {"CELLWRIGHT_R2_BUCKET": "b", "CELLWRIGHT_R2_ACCESS_KEY_ID": "k"}
    with mock.patch.object(stack, "env", env):
        ended = stack.cli("jobs", timeout=30)
    assert ended.returncode != 0
    assert "CELLWRIGHT_R2_ENDPOINT, CELLWRIGHT_R2_SECRET_ACCESS_KEY" in ended.stderr
    assert "Traceback" not in ended.stderr


async def test_reconciling_keeps_what_it_does_not_know_and_notices_what_goes_and_returns(
    stack, plane, storage, workspace, client, api
):
    def status():
        return client.recordings.status(session.id).status

    with client.sessions.create(tier="shared", profile={"name": "shop"}) as session:
        pass
    stored(api, session.id)
    eventually(lambda: list(stack.data.glob(f"storage/{workspace.id}/profiles/*/label")))
    prefix, orphan = f"{workspace.id}/", f"{workspace.id}/recordings/nobody/recording.tar.gz"
    objects = {
        found.key: await plane.storage.read(found.key, 0, found.size) for found in await plane.storage.objects(prefix)
    }
    for key, data in (objects | {orphan: b"1"}).items():
        await storage.put_bytes(key, data)
    plane = replace(plane, storage=storage)

    await storage.delete(f"{prefix}recordings/{session.id}/label")  # As in a store from before there were labels.
    with mock.patch.object(upkeep, "UNINDEXED_GRACE", timedelta(seconds=-5)), mock.patch.object(upkeep, "log") as log:
        await upkeep.reconcile_workspace(plane, workspace.id)
    assert {found.key for found in await storage.objects(prefix)} == {*objects, orphan}
    assert log.warning.call_args.kwargs["first"] == [f"{prefix}recordings/nobody"]
    with mock.patch.object(storage, "objects", mock.AsyncMock(return_value=[])):
        await upkeep.reconcile_workspace(plane, workspace.id)
    assert status() == "stored", "a partial listing was believed"

    [archive] = [key for key in objects if key.endswith(".tar.gz")]
    await storage.delete(archive)
    await upkeep.reconcile_workspace(plane, workspace.id)
    assert status() == "lost"
    await storage.put_bytes(archive, objects[archive])
    await upkeep.reconcile_workspace(plane, workspace.id)
    assert status() == "stored"


async def test_retention_deletes_only_what_is_past_it(stack, plane, workspace, client, api):
    old, young = (client.sessions.create(tier="shared").close().id for _ in range(2))
    for session_id in (old, young):
        stored(api, session_id)
    stack.sql("UPDATE recordings SET ended_at = '2001-01-01 00:00:00' WHERE session_id = :id", id=old)
    await upkeep.expire_recordings(plane, workspace.id)
    assert [client.recordings.status(session_id).status for session_id in (old, young)] == ["deleted", "stored"]
    folder = stack.data / "storage" / workspace.id / "recordings"
    eventually(lambda: [path.name for path in folder.iterdir()] == [young])
