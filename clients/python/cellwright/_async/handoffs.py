"""Sends a batch, and waits while a person has control. What has run is never sent again."""

import time
from typing import Any

from cellwright._async.transport import AsyncTransport
from cellwright._async_io import sleep
from cellwright_wire.live import HUMAN_IN_CONTROL
from cellwright_wire.results import Step

_RESEND_S = 0.5


async def send_batch(
    transport: AsyncTransport, path: str, batch: dict[str, Any], wait_s: float | None = None, first: Step | None = None
) -> Step:
    """After `wait_s` it returns the step that failed with `human_in_control`. `first` is a reply already had."""
    started = time.monotonic()
    step = first or await transport.call(Step, "POST", path, json=batch)
    while step.failure and step.failure.code == HUMAN_IN_CONTROL.name:
        if wait_s is not None and time.monotonic() - started >= wait_s:
            break
        await sleep(_RESEND_S)
        done = step.results[:-1]
        rest = batch | {"actions": batch["actions"][len(done) :]} | ({"tab": None} if done else {})
        earlier, step = step, await transport.call(Step, "POST", path, json=rest)
        step.results = [*done, *step.results]
        step.downloads = list({file.id: file for file in (*earlier.downloads, *step.downloads)}.values())
        step.blocked = [*earlier.blocked, *step.blocked]
        step.console_errors += earlier.console_errors
        step.network_errors += earlier.network_errors
    return step
