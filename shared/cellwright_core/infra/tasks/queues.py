"""Puts task ids on RQ's queues."""

import threading
from concurrent.futures import ThreadPoolExecutor

import structlog
from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

log = structlog.get_logger()

ENTRY_POINT = "cellwright_jobs.rq_threads.run_task"
# The reply that caused a task goes out first: RQ's enqueue holds the interpreter for about a millisecond.
YIELD_TO_REPLY_S = 0.005


class Dispatcher:
    def __init__(self, redis_url: str) -> None:
        self._redis = Redis.from_url(redis_url, socket_timeout=3, socket_connect_timeout=2)
        self._queues: dict[str, Queue] = {}
        self._thread = ThreadPoolExecutor(1, "enqueue")
        self._closing = threading.Event()

    def queue(self, name: str) -> Queue:
        if name not in self._queues:
            self._queues[name] = Queue(name, self._redis, serializer=JSONSerializer, default_timeout=-1)
        return self._queues[name]

    def enqueue(self, queue: str, task_id: str) -> None:
        self.queue(queue).enqueue(ENTRY_POINT, task_id, result_ttl=0, failure_ttl=60)

    def soon(self, added: list[tuple[str, str]]) -> None:
        """Never blocks or fails: what it misses, the sweep finds."""
        self._thread.submit(self._enqueue_all, added)

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown(cancel_futures=True)
        self._redis.close()

    def _enqueue_all(self, added: list[tuple[str, str]]) -> None:
        if self._closing.wait(YIELD_TO_REPLY_S):
            return
        try:
            for queue, task_id in added:
                self.enqueue(queue, task_id)
        except RedisError as error:
            log.warning("tasks left to the sweep", error=str(error))
