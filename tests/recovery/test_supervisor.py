import asyncio
import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from cellwright_cli.embedded import supervisor
from cellwright_plumbing.background import Background
from tests.harness.waiting import eventually

FULL = OSError(errno.ENOSPC, "No space left on device")


async def until(check):
    await asyncio.to_thread(eventually, check)


@pytest.mark.parametrize("broken", ["announcement", "log", "start"])
async def test_a_child_is_restarted_whatever_failed_the_time_before(broken):
    child, announced = supervisor.Child("sleeper", ["sleep", "600"], os.environ), []
    up = SimpleNamespace(announce=lambda: announced.append(child.pid))
    target = {"announcement": (up, "announce"), "log": (supervisor, "log"), "start": (subprocess, "Popen")}
    failing = mock.Mock(side_effect=FULL)
    failing.warning = failing
    watching = asyncio.create_task(child.keep_alive(lambda: up.announce()))
    try:
        with mock.patch.object(*target[broken], failing):
            os.kill(first := child.pid, signal.SIGKILL)
            await until(lambda: failing.called)
        await until(lambda: child.pid != first and announced[-1:] == [child.pid])
        os.kill(second := child.pid, signal.SIGKILL)
        await until(lambda: child.pid != second and announced[-1] == child.pid)
    finally:
        watching.cancel()
        await child.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_log_on_a_full_disk_fails_nothing():
    script = "from cellwright_plumbing.logs import *; configure_logs('x'); structlog.get_logger().error('x'); print(1)"
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=full).stdout == b"1\n"


async def test_periodic_work_ends_though_it_loses_its_cancellation():
    started = asyncio.Event()

    async def work():
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            raise ConnectionError from None

    background = Background()
    background.every(0, work)
    await started.wait()
    closing = asyncio.create_task(background.close())
    assert (await asyncio.wait([closing], timeout=3))[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child that its parent has died")
@pytest.mark.slow
def test_no_part_outlives_a_killed_up_even_on_a_busy_machine(make_stack):
    stack = make_stack(warm=0)
    eventually(lambda: len(stack.redis.smembers("rq:workers")) > 20)
    family = psutil.Process(stack.process.pid).children(recursive=True)
    jobs = psutil.Process(stack.pid("jobs"))

    def left():
        return [part.cmdline() for part in family if part.is_running() and part.status() != psutil.STATUS_ZOMBIE]

    try:
        # Starved until its timers are due, it hears the signal just as it sends a command to Redis.
        turn = "cw:turn:fire_due_schedules"
        eventually(lambda: stack.redis.exists(turn))
        jobs.suspend()
        eventually(lambda: not stack.redis.exists(turn))
        jobs.terminate()
        jobs.resume()
        stack.process.kill()
        eventually(lambda: not left(), 6)
    finally:
        for part in family:
            if part.is_running():
                part.kill()
