"""The cookies of a session's own context, and those of its first state that its browser would not take."""

import hashlib
import time
from contextlib import suppress

import orjson

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.capture.state.journal import CaptureJournal
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.pages import Pages

_ATTRIBUTES = (
    *("name", "value", "domain", "path", "secure", "httpOnly", "sameSite"),
    *("priority", "sourceScheme", "sourcePort", "partitionKey"),
)


class CookieJar:
    def __init__(self, context: BrowserContext[Pages], journal: CaptureJournal) -> None:
        self._browser = context.browser.connection.browser
        self._context: Params = {"browserContextId": context.record.context_id} if context.record.context_id else {}
        self._journal = journal
        self._unrestored: dict[str, Params] = {}
        """No page can see these, so none can have deleted them. They are kept until they expire or are set anew."""

    async def restore(self, cookies: list[Params]) -> int:
        """Returns how many the browser did not take. It drops some without a word, so they are read back."""
        await self._write([_settable(cookie) for cookie in cookies])
        taken = await self._held()
        wanted = {_identity(cookie): cookie for cookie in cookies if not _has_expired(cookie)}
        self._unrestored = {identity: cookie for identity, cookie in wanted.items() if identity not in taken}
        self._save()
        return len(self._unrestored)

    def adopt(self, last_kept: list[Params]) -> None:
        if unrestored := self._journal.unrestored_cookies.read():
            self._unrestored = {
                identity: cookie for cookie in last_kept if (identity := _identity(cookie)) in unrestored
            }

    async def read(self) -> list[Params]:
        cookies = await self._read()
        if self._unrestored:
            held = set(map(_identity, cookies))
            self._unrestored = {
                identity: cookie
                for identity, cookie in self._unrestored.items()
                if identity not in held and not _has_expired(cookie)
            }
            self._save()
        return [*self._unrestored.values(), *cookies]

    async def _held(self) -> set[str]:
        return set(map(_identity, await self._read()))

    async def _read(self) -> list[Params]:
        reply = await self._browser.send("Storage.getCookies", self._context)
        return [
            {name: cookie[name] for name in _ATTRIBUTES if name in cookie}
            | ({} if cookie["session"] else {"expires": cookie["expires"]})
            for cookie in reply["cookies"]
            if not cookie.get("partitionKeyOpaque")
        ]

    async def _write(self, cookies: list[Params]) -> None:
        with suppress(CdpError):
            await self._browser.send("Storage.setCookies", {"cookies": cookies, **self._context})
            return
        # One bad cookie fails them all, and must not cost the others.
        if half := len(cookies) // 2:
            await self._write(cookies[:half])
            await self._write(cookies[half:])

    def _save(self) -> None:
        self._journal.unrestored_cookies.replace(dict.fromkeys(self._unrestored, True))


def _settable(cookie: Params) -> Params:
    """A script on http://localhost may set a Secure cookie, but CDP refuses one whose source is not secure.

    Chromium itself calls the source secure when such a cookie comes in a header.
    """
    if cookie.get("secure") and cookie.get("sourceScheme") == "NonSecure":
        return cookie | {"sourceScheme": "Secure"}
    return cookie


def _identity(cookie: Params) -> str:
    """What makes one cookie replace another. A digest, since the journal is not sealed."""
    parts = [cookie.get(name) for name in ("name", "domain", "path", "partitionKey")]
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def _has_expired(cookie: Params) -> bool:
    return bool(0 <= cookie.get("expires", -1) <= time.time())
