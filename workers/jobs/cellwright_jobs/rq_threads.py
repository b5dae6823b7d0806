"""Runs RQ's workers on threads. All that we assume of RQ beyond its documented calls is in this file.

RQ's own workers fork for each job, or own the main thread. Ours only hand a task's id to the one event loop that
holds the connections, so a thread each is enough. `tests/store/test_rq.py` holds this to the installed RQ.
"""

import threading
import time
from collections.abc import Callable

import structlog
from redis import Redis, RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

log = structlog.get_logger()

_RECONNECT_S = 0.5

_thread = threading.local()


class ThreadWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        """Only the main thread may, and RQ has no public way to leave it out."""

    def subscribe(self) -> None:
        """Nothing sends these workers RQ's commands, and each subscription would take a thread and a connection."""

    def procline(self, message: str) -> None:
        """The process's title is not one thread's to set."""


def run_task(task_id: str) -> None:
    """The one function that RQ calls."""
    _thread.run(task_id)


def start_worker(redis_url: str, queue: str, run: Callable[[str], None]) -> None:
    """It outlasts any outage of Redis. It does not keep its process from ending."""

    def work() -> None:
        _thread.run = run
        while True:
            try:
                with Redis.from_url(redis_url) as redis:
                    worker = ThreadWorker([queue], connection=redis, serializer=JSONSerializer, worker_ttl=45)
                    worker.max_connection_wait_time = 1.0
                    worker.work(logging_level="ERROR")
            except RedisError as error:
                log.debug("worker lost Redis", error=str(error))
            time.sleep(_RECONNECT_S)

    threading.Thread(target=work, name=f"rq-{queue}", daemon=True).start()
