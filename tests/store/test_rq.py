"""Our thread workers, against the RQ that is installed."""

import inspect
import subprocess
import sys

from rq import SimpleWorker

from cellwright_jobs.rq_threads import ThreadWorker
from tests.harness.services import private_redis

# In a process of its own, since a worker's thread ends only with its process.
PROGRAM = """
import queue, signal, sys
from cellwright_core.infra.tasks.queues import Dispatcher
from cellwright_jobs.rq_threads import start_worker

before, ran = signal.getsignal(signal.SIGTERM), queue.Queue()
start_worker(sys.argv[1], "default", ran.put)
for task in ("tsk_1", "tsk_2"):
    Dispatcher(sys.argv[1]).enqueue("default", task)
print(ran.get(timeout=30), ran.get(timeout=30), signal.getsignal(signal.SIGTERM) is before)
"""


def test_each_method_that_we_replace_is_still_rqs():
    ours = {name: method for name, method in vars(ThreadWorker).items() if inspect.isfunction(method)}
    assert "_install_signal_handlers" in ours
    for name, method in ours.items():
        assert (
            inspect.signature(getattr(SimpleWorker, name)).parameters.keys()
            == inspect.signature(method).parameters.keys()
        )


def test_a_worker_on_a_thread_runs_tasks_in_order_and_leaves_signals_alone():
    with private_redis() as url:
        assert subprocess.check_output([sys.executable, "-c", PROGRAM, url], text=True) == "tsk_1 tsk_2 True\n"
