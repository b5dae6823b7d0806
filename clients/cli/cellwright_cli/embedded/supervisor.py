"""Keeps child processes running, each leading its own process group."""

import asyncio
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import structlog

log = structlog.get_logger()

_PR_SET_PDEATHSIG = 1
_STOP_GRACE_S = 8
_STEADY_S = 5


def _follow_parent() -> Callable[[], object] | None:
    """On Linux, has the kernel stop a child whose supervisor was killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class Child:
    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.name = name
        self._command = command
        self._environment = environment
        self._pause_s = 0.0
        self._start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exited(self) -> bool:
        return self._process.poll() is not None

    async def keep_alive(self, on_restart: Callable[[], object]) -> None:
        while True:
            while not self.exited:
                await asyncio.sleep(0.1)
            self._signal_group(signal.SIGKILL)
            log.warning("child died, restarting it", child=self.name, status=self._process.returncode)
            steady = time.monotonic() - self._started_at > _STEADY_S
            self._pause_s = 0 if steady else min(2 * self._pause_s + 0.05, 3)
            await asyncio.sleep(self._pause_s)
            self._start()
            on_restart()

    async def stop(self) -> None:
        self._process.terminate()
        self._signal_group(signal.SIGCONT)
        deadline = time.monotonic() + _STOP_GRACE_S
        while not self.exited and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        self._signal_group(signal.SIGKILL)
        self._process.wait()

    def _start(self) -> None:
        self._started_at = time.monotonic()
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,  # Our own output is the one line of `--json`.
            start_new_session=True,
            preexec_fn=_follow_parent(),
        )

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)
