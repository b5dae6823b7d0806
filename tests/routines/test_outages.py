"""The database goes away under a run."""

import asyncio
import threading
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from aiohttp import web

from cellwright_core.domains.routines.runs import load_run, save_progress
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import LEASE
from tests.harness.cluster import Cable, start_part
from tests.harness.waiting import eventually


@pytest.mark.slow
def test_a_run_outlasts_an_outage_that_is_longer_than_its_lease(make_stack, postgres, site):
    direct, release = postgres.new_database(), threading.Event()

    async def held(_request):
        await asyncio.to_thread(release.wait, 60)
        return web.Response(text="held")

    with closing(Cable(postgres.port)) as cable:
        url = direct.replace(urlsplit(direct).netloc, f"postgres@127.0.0.1:{cable.port}")
        stack = make_stack(env={"CELLWRIGHT_DATABASE_URL": url})
        sdk = stack.sdk()
        urls = [site.page("", "/first"), site.route(held, "/held"), site.page("", "/last")]
        routine = sdk.routines.create("Three", steps=[{"type": "navigate", "url": url} for url in urls])
        run = sdk.routines.start(routine.id)
        eventually(lambda: site.hits("/held"), 30)
        # Another worker, which is eager to take over any task whose lease has lapsed.
        workers = len(stack.redis.smembers("rq:workers"))
        with closing(start_part("jobs", stack.plane_environment, stack.folder / "rival.log")):
            eventually(lambda: len(stack.redis.smembers("rq:workers")) > workers, 30)
            cable.cut()
            lapsed_at = now() + LEASE * 1.5
            release.set()
            eventually(lambda: now() > lapsed_at)
            cable.is_cut = False
            run = sdk.runs.wait(run.id, timeout_s=40)
        assert (run.status, run.error, [step.status for step in run.steps]) == ("succeeded", None, ["succeeded"] * 3)
        assert [len(site.hits(path)) for path in ("/first", "/held", "/last")] == [1, 1, 1]
        stack.stop()


async def test_a_save_can_be_repeated_but_only_by_its_own_worker(stack, plane, client):
    run_id = client.routines.run(client.routines.create("One", steps=[{"type": "wait", "ms": 1}]).id).id
    eventually(lambda: not stack.sql("SELECT 1 FROM tasks WHERE subject = :id", id=run_id))
    stack.sql("UPDATE runs SET status = 'queued', ended_at = NULL WHERE id = :id", id=run_id)
    run = (await plane.db.read(load_run, run_id)).model_copy(update={"status": "running"})
    tries = [
        ("first", "queued"),
        ("first", "queued"),
        ("second", "queued"),
        ("second", "running"),
        ("first", "running"),
    ]
    assert [await plane.db.write(save_progress, run, *each) for each in tries] == [True, True, False, False, True]
