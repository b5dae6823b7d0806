"""A backup is restored beside the live system, on the same bucket. Neither may lose anything."""

import json
from contextlib import closing

import pytest
from aiohttp import web

from tests.harness.minio import running_minio
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

LONG_AGO = "2001-01-01 00:00:00.000000"


class System:
    """One system, as the drill uses it."""

    def __init__(self, stack, url):
        self.stack, self._url = stack, url
        self.client = stack.sdk(stack.admin_key)

    def save(self, profile, token):
        """Returns the session's id, once its recording is stored."""
        with self.client.sessions.create(self._url, profile={"name": profile}, metadata={"token": token}) as session:
            session.evaluate(f"localStorage.token = '{token}'")
        eventually(lambda: self.client.recordings.status(session.id).status == "stored", 30)
        return session.id

    def token(self, profile):
        with self.client.sessions.create(self._url, profile={"name": profile, "save": False}, record=False) as session:
            return session.evaluate("localStorage.token")

    def has_recording(self, session_id):
        archive = self.stack.http().get(f"/v1/sessions/{session_id}/recording", follow_redirects=True)
        return archive.status_code == 200 and len(list(self.client.recordings.steps(session_id))) >= 2

    def pass_time(self):
        """Every task that waits for a time has its turn, and all but those that must wait on are done."""
        self.stack.sql(
            "UPDATE tasks SET not_before = NULL, sweep_at = :then WHERE kind = 'remove_prefix'", then=LONG_AGO
        )
        busy = "SELECT kind FROM tasks WHERE not_before IS NULL OR not_before < datetime('now', '+1 day')"
        eventually(lambda: not self.stack.sql(busy), 40)

    def operate(self, *arguments, data=None):
        result = self.stack.cli(*arguments, "--data-dir", data or self.stack.data)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def bucket():
    with running_minio() as minio:
        env = minio.new_bucket()

        def objects():
            listing = minio.client.list_objects_v2(Bucket=env["CELLWRIGHT_R2_BUCKET"])
            return {found["Key"]: found["ETag"] for found in listing.get("Contents", ())}

        yield env, objects


def test_a_restore_beside_a_live_system_loses_nothing_in_either(bucket, make_stack, site, tmp_path):
    async def receive(_request):
        return web.Response()

    def announced():
        events = (json.loads(seen.body) for seen in site.hits("/hook"))
        return [event["data"]["id"] for event in events]

    (env, objects), url = bucket, site.page("")
    live = System(make_stack(env=env), url)
    live.client.webhooks.create(site.route(receive, "/hook"), ["session.closed"])
    routine = live.client.routines.create("Pay", steps=[{"type": "navigate", "url": site.page("", "/pay")}])
    schedule = live.client.schedules.create(routine.id, "@yearly")
    older, expiring = live.save("shop", "first"), live.save("doomed", "doomed")
    [first_version] = [
        key for key in objects() if live.client.profiles.get("shop").id in key and key.endswith("/state")
    ]
    running = live.client.sessions.create(url, profile={"name": "held"})
    queued = live.client.routines.start(routine.id, session={"profile": {"name": "held"}})
    leaked = live.stack.http(live.stack.admin_key).post("/v1/keys", json={"name": "leaked"}).json()

    archive = tmp_path / "backup.tar"
    assert "in the bucket" in live.operate("backup", archive)
    live.stack.http(live.stack.admin_key).delete(f"/v1/keys/{leaked['id']}").raise_for_status()
    live.client.runs.cancel(queued.id)
    newer = [live.save("shop", "second"), live.save("shop", "third"), live.save("later", "later")]
    live.pass_time()
    assert first_version in objects(), "the backup names it"
    assert sum(key.endswith("/state") for key in objects()) == 4, "and no backup names the second"
    before = objects()

    said = live.operate("restore", archive, data=tmp_path / "data")
    assert all(words in said for words in ("found again: 2", "found again: 3", "This is a copy")), said
    with closing(Stack(tmp_path, env=env)) as stack:
        copy = System(stack, url)
        assert [copy.token(name) for name in ("shop", "later")] == ["third", "later"]
        assert all(map(copy.has_recording, [older, expiring, *newer]))
        assert [found.id for found in copy.client.sessions.list(metadata={"token": "later"})] == newer[-1:]
        assert [stack.http(key).get("/v1/sessions").status_code for key in (leaked["key"], None)] == [401, 200]
        assert copy.client.runs.get(queued.id).error.code == "interrupted"

        # Everything that could harm the live system is now tried on the copy.
        stack.sql("UPDATE schedules SET next_run_at = :then", then=LONG_AGO)
        stack.sql("UPDATE recordings SET ended_at = :then WHERE session_id = :id", then=LONG_AGO, id=expiring)
        stack.redis.delete(*stack.redis.keys("cw:turn:*"))
        drilled = copy.save("later", "drilled")
        copy.client.profiles.delete("doomed")
        copy.client.recordings.delete(older)
        copy.client.recordings.video(newer[0], tmp_path / "video.mp4")
        copy.client.sessions.get(running.id).close()
        copy.pass_time()
        eventually(lambda: stack.redis.keys("cw:turn:*reconcile_objects"))

        assert {key: tag for key, tag in objects().items() if "/rst_" not in key} == before
        assert (running.evaluate("1"), site.hits("/pay")) == (1, [])
        assert not {drilled, running.id} & set(announced())
        assert [live.token(name) for name in ("shop", "later", "doomed")] == ["third", "later", "doomed"]
        assert all(map(live.has_recording, [older, expiring, *newer]))
        assert (copy.token("later"), copy.has_recording(drilled)) == ("drilled", True)

        # The live system goes on, and is then lost. The copy takes its place with all that it stored.
        running.evaluate("localStorage.token = 'held'")
        running.close()
        last = live.save("shop", "fourth")
        live.pass_time()
        live.stack.stop()
        copy.operate("go-live")
        assert [copy.token(name) for name in ("shop", "later", "held")] == ["fourth", "drilled", "held"]
        assert all(map(copy.has_recording, [*newer, last, drilled, running.id]))
        assert copy.client.sessions.get(running.id).info.end_reason == "closed"
        eventually(lambda: drilled in announced())
        copy.pass_time()
        assert (announced().count(running.id), site.hits("/pay")) == (1, [])
        assert copy.client.schedules.get(schedule.id).last_skipped_at
        assert [key for key in objects() if "/rst_" in key or older in key] == []
        assert len({key.split("/")[2] for key in objects() if "/profiles/" in key}) == 3
