"""The jobs process. RQ workers run on threads, and hand each task to one event loop that holds the connections."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress

import structlog
from redis import Redis, RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from cellwright_core.outages import explain
from cellwright_core.plane import open_plane
from cellwright_core.settings import PlaneSettings
from cellwright_core.tasks.service import QueueName
from cellwright_jobs.duties import all_duties
from cellwright_jobs.runner import Runner
from cellwright_wire.logs import configure_logs
from cellwright_wire.transport import stop_signal

log = structlog.get_logger()

_STOP_WITHIN_S = 7

_thread = threading.local()


class JobsSettings(PlaneSettings):
    workers: dict[QueueName, int] = {"default": 2, "recordings": 2, "deliveries": 12, "runs": 12}


class _ThreadWorker(SimpleWorker):
    """Signals belong to the main thread, and nothing sends these workers RQ's commands."""

    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        pass

    def procline(self, message: str) -> None:
        pass


def run_task(task_id: str) -> None:
    """The one function that RQ calls."""
    _thread.run(task_id)


def _work(redis_url: str, queue: str, run: Callable[[str], None]) -> None:
    _thread.run = run
    while True:
        try:
            with Redis.from_url(redis_url) as redis:
                worker = _ThreadWorker([queue], connection=redis, serializer=JSONSerializer, worker_ttl=45)
                worker.max_connection_wait_time = 1.0
                worker.work(logging_level="ERROR")
        except RedisError as error:
            log.debug("worker lost Redis", error=str(error))
        time.sleep(0.5)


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
                arguments = (settings.redis_url.get_secret_value(), queue, run)
                threading.Thread(target=_work, args=arguments, name=f"rq-{queue}", daemon=True).start()
        await stop.wait()
        # A thread may be stuck in a store's client, and a supervisor that has died sends no SIGKILL.
        signal.alarm(_STOP_WITHIN_S)
