"""A handle on one session."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from cellwright._async.actions import AsyncActions
from cellwright._async.page import AsyncPageReader
from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright._async_io import sleep
from cellwright.paths import api_path
from cellwright_wire.errors import FORBIDDEN, CellwrightError
from cellwright_wire.forks import ForkOptions
from cellwright_wire.help import HelpOptions, HelpRequest
from cellwright_wire.live import Control
from cellwright_wire.sessions import CDP_NOT_ALLOWED, SESSION_CLOSED
from cellwright_wire.sessions import Session as SessionInfo

if TYPE_CHECKING:
    from playwright.async_api import Page

_POLL_S = 0.5


class AsyncSession(AsyncActions, AsyncPageReader):
    """Leaving a `with` block closes the session. A single action raises `ActionError` if it fails."""

    def __init__(self, transport: AsyncTransport, session_id: str, info: SessionInfo | None = None) -> None:
        self.id = session_id
        self._transport = transport
        self._info = info
        self.path = api_path("sessions", session_id)

    def __repr__(self) -> str:
        return f"<Session {self.id}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if isinstance(error, Exception):  # A program that fails must not take the browser from a person.
                await self._until_handed_back()
        finally:
            await self.close()

    @property
    def info(self) -> SessionInfo:
        """The session as it was last read. `refresh` reads it again."""
        if self._info is None:
            raise RuntimeError("This session has not been read yet. Call refresh() first.")
        return self._info

    @property
    def cdp_url(self) -> str | None:
        return self.info.cdp_url

    @property
    def webdriver_url(self) -> str | None:
        return self.info.webdriver_url

    @property
    def live_url(self) -> str | None:
        return self.info.live_url

    async def refresh(self) -> SessionInfo:
        self._info = await self._transport.call(SessionInfo, "GET", self.path)
        return self._info

    async def close(self) -> SessionInfo:
        self._info = await self._transport.call(SessionInfo, "DELETE", self.path)
        return self._info

    async def sleep(self) -> SessionInfo:
        """Saves the session and frees its browser. The next action or read wakes it, with its pages loaded again."""
        self._info = await self._transport.call(SessionInfo, "POST", f"{self.path}/sleep")
        return self._info

    async def wake(self) -> SessionInfo:
        """Wakes it ahead of its next use."""
        self._info = await self._transport.call(SessionInfo, "POST", f"{self.path}/wake")
        return self._info

    async def fork(self, seq: int | None = None, **options: Any) -> "AsyncSession":
        """A new session in the state that this one had after that step, or has now. `options` are `ForkOptions`."""
        return await self._copy("fork", {"seq": seq, **options})

    async def resume(self, **options: Any) -> "AsyncSession":
        """A new session that carries on from the last step of this one, whose browser crashed."""
        return await self._copy("resume", options)

    async def ask_for_help(
        self, message: str, *, expires_in_s: int | None = None, timeout_s: float | None = None
    ) -> HelpRequest:
        """Asks a person, and waits for the answer. Its `status` is `done` if they helped, and `pending` on timeout."""
        body = as_json(build(HelpOptions, {"message": message, "expires_in_s": expires_in_s}))
        request = await self._transport.call(HelpRequest, "POST", f"{self.path}/help", json=body)
        return request if timeout_s == 0 else await self.wait_for_help(request.id, timeout_s=timeout_s)

    async def wait_for_help(self, help_id: str, *, timeout_s: float | None = None) -> HelpRequest:
        started = time.monotonic()
        while True:
            request = await self._transport.call(HelpRequest, "GET", api_path("sessions", self.id, "help", help_id))
            if request.status != "pending" or (timeout_s is not None and time.monotonic() - started >= timeout_s):
                return request
            await sleep(_POLL_S)

    @asynccontextmanager
    async def playwright(self) -> AsyncIterator["Page"]:
        """The same browser's newest tab, as a Playwright page over raw CDP. Leaving the block only disconnects."""
        from playwright.async_api import async_playwright

        info = await self.refresh()
        if info.status in ("closing", "closed"):
            raise SESSION_CLOSED(f"Session {self.id} has ended ({info.end_reason}). Create a new one.")
        if info.cdp_url is None:
            raise CDP_NOT_ALLOWED(info.cdp_refusal) if info.cdp_refusal else FORBIDDEN("This key lacks sessions:cdp.")
        async with async_playwright() as driver:
            browser = await driver.chromium.connect_over_cdp(info.cdp_url, no_defaults=True)
            try:
                context = browser.contexts[0]
                yield context.pages[-1] if context.pages else await context.new_page()
            finally:
                await browser.close()

    async def _until_handed_back(self) -> None:
        started = time.monotonic()
        with suppress(CellwrightError):
            while self.handoff_wait_s is None or time.monotonic() - started < self.handoff_wait_s:
                if not (await self._transport.call(Control, "GET", f"{self.path}/control")).handoff:
                    return
                await sleep(_POLL_S)

    async def _copy(self, how: str, options: Mapping[str, Any]) -> "AsyncSession":
        body = build(ForkOptions, options).model_dump(mode="json", exclude_unset=True)
        info = await self._transport.call(SessionInfo, "POST", f"{self.path}/{how}", json=body)
        return AsyncSession(self._transport, info.id, info)
