"""The cookies of a session's own context."""

from contextlib import suppress

from cellwright_node.browser import Seat
from cellwright_node.cdp.connection import CdpError, Params

_ATTRIBUTES = (
    *("name", "value", "domain", "path", "secure", "httpOnly", "sameSite"),
    *("priority", "sourceScheme", "sourcePort", "partitionKey"),
)


async def read_cookies(seat: Seat) -> list[Params]:
    """In the form that sets them again."""
    reply = await seat.browser.connection.browser.send("Storage.getCookies", _context(seat))
    return [
        {name: cookie[name] for name in _ATTRIBUTES if name in cookie}
        | ({} if cookie["session"] else {"expires": cookie["expires"]})
        for cookie in reply["cookies"]
        if not cookie.get("partitionKeyOpaque")
    ]


async def write_cookies(seat: Seat, cookies: list[Params]) -> int:
    """Returns how many the browser refused."""
    browser = seat.browser.connection.browser
    with suppress(CdpError):
        await browser.send("Storage.setCookies", {"cookies": cookies, **_context(seat)})
        return 0
    # One bad cookie fails them all, and must not cost the others.
    if len(cookies) == 1:
        return 1
    half = len(cookies) // 2
    return await write_cookies(seat, cookies[:half]) + await write_cookies(seat, cookies[half:])


def _context(seat: Seat) -> Params:
    return {"browserContextId": seat.record.context_id} if seat.record.context_id else {}
