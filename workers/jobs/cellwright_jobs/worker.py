"""The jobs process. RQ workers run on threads, and hand each task to one event loop that holds the connections."""

import asyncio
import signal
from concurrent.futures import CancelledError
from contextlib import suppress

import structlog
from pydantic import Field

from cellwright_core.infra.outages import explain
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.infra.tasks.repository import QueueName
from cellwright_core.plane import open_plane
from cellwright_jobs.duties import all_duties
from cellwright_jobs.rq_threads import start_worker
from cellwright_jobs.runner import Runner
from cellwright_plumbing.logs import configure_logs
from cellwright_plumbing.transport import stop_signal

log = structlog.get_logger()

_STOP_WITHIN_S = 7


class JobsSettings(PlaneSettings):
    workers: dict[QueueName, int] = Field(
        {"default": 2, "recordings": 2, "deliveries": 12, "runs": 12, "crawls": 16},
        description="How many tasks a jobs worker runs at once, for each queue.",
    )


async def serve(settings: JobsSettings) -> None:
    configure_logs("jobs", settings.log_level)
    stop = stop_signal()
    loop = asyncio.get_running_loop()
    async with open_plane(settings) as plane:
        runner = Runner(plane, all_duties())

        async def run_held(task_id: str) -> None:
            try:
                if not stop.is_set():
                    await plane.background.spawn(runner.run(task_id))
            except Exception as error:  # The row is still there, and the sweep will bring it back.
                log.warning("task not run", task=task_id, error=str(explain(error)))

        def run(task_id: str) -> None:
            with suppress(CancelledError):  # The process is stopping, and the task's lease will lapse.
                asyncio.run_coroutine_threadsafe(run_held(task_id), loop).result()

        for queue, count in settings.workers.items():
            for _ in range(count):
                start_worker(settings.redis_url.get_secret_value(), queue, run)
        await stop.wait()
        # A thread may be stuck in a store's client, and a supervisor that has died sends no SIGKILL.
        signal.alarm(_STOP_WITHIN_S)
