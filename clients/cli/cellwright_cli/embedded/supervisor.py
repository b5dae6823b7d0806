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
_RETRY_S = 1


def _follow_parent() -> Callable[[], object] | None:
    """On Linux, has the kernel stop a child whose supervisor was killed outright."""
    if sys.platform != "linux":
        return None
    prctl, supervisor = ctypes.CDLL(None).prctl, os.getpid()

    def follow() -> None:
        # Until the exec, the supervisor's own handler would take the signal and do nothing.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if os.getppid() != supervisor:  # It died before the kernel was asked.
            os._exit(1)

    return follow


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
        """Ends only when it is cancelled. A start or an `on_restart` that fails, as on a full disk, is tried again."""
        announced = True
        while True:
            try:
                if self.exited:
                    await self._restart()
                    announced = False
                if not announced:
                    on_restart()
                    announced = True
            except Exception as error:
                _warn("child not fully restarted, trying again", child=self.name, error=repr(error))
                await asyncio.sleep(_RETRY_S)
            await asyncio.sleep(0.1)

    async def stop(self) -> None:
        self._process.terminate()
        self._signal_group(signal.SIGCONT)
        deadline = time.monotonic() + _STOP_GRACE_S
        while not self.exited and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        self._end_group()
        self._process.wait()

    async def _restart(self) -> None:
        self._end_group()
        _warn("child died, restarting it", child=self.name, status=self._process.returncode)
        steady = time.monotonic() - self._started_at > _STEADY_S
        self._pause_s = 0 if steady else min(2 * self._pause_s + 0.05, 3)
        await asyncio.sleep(self._pause_s)
        self._start()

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
        self._group_ended = False

    def _end_group(self) -> None:
        self._signal_group(signal.SIGKILL)
        self._group_ended = True  # From now on its number may be another's.

    def _signal_group(self, number: signal.Signals) -> None:
        if not self._group_ended:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)


def _warn(event: str, **facts: object) -> None:
    with suppress(Exception):  # The log may be on the disk that is full.
        log.warning(event, **facts)
