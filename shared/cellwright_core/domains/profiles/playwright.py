"""Between a profile's state and Playwright's `storage_state` file."""

import json
from typing import Any

from pydantic import ValidationError

from cellwright_core.domains.profiles.cookie_files import read_logins
from cellwright_protocol.states import BrowserState, OriginState
from cellwright_wire.errors import INVALID_REQUEST, TOO_LARGE
from cellwright_wire.problems import invalid_request
from cellwright_wire.profiles import Cookie, Item, StorageState

_BROWSER_QUOTA_CHARS = 5 * 2**20
"""Of one origin's localStorage, and of its sessionStorage, in UTF-16 units."""


def parse_logins(file: bytes) -> StorageState:
    try:
        return StorageState.model_validate(read_logins(file))
    except ValidationError as error:
        raise invalid_request(error) from None


def left_out_of(parsed: StorageState) -> list[str]:
    """What the file has that a profile cannot hold."""
    return ["passkeys"] * bool(parsed.credentials) + [f"files of {one.origin}" for one in parsed.origins if one.opfs]


def from_storage_state(parsed: StorageState) -> BrowserState:
    state = BrowserState(cookies=[_cookie_param(cookie) for cookie in parsed.cookies])
    for entry in parsed.origins:
        databases = [database.model_dump(exclude_none=True) for database in entry.indexed_db]
        stored = OriginState(local=_text(_pairs(entry.local_storage)), databases=_text(databases))
        if stored.size:
            state.origins[entry.origin] = stored
        if pairs := _pairs(entry.session_storage):
            state.session[entry.origin] = {_well_formed(name): _well_formed(value) for name, value in pairs}
    return state


def to_storage_state(state: BrowserState) -> bytes:
    origins = []
    for origin in sorted({*state.origins, *state.session}):
        stored = state.origins.get(origin, OriginState())
        entry = {"origin": origin, "localStorage": _items(json.loads(stored.local))}
        extras = {"indexedDB": json.loads(stored.databases), "sessionStorage": _items(state.session.get(origin, {}))}
        origins.append(entry | {name: value for name, value in extras.items() if value})
    return _text({"cookies": [_playwright_cookie(cookie) for cookie in state.cookies], "origins": origins}).encode()


def merged(old: BrowserState, new: BrowserState) -> BrowserState:
    """`new` replaces the cookies and the origins that it has."""
    cookies = {
        (cookie["name"], cookie["domain"], cookie["path"], _text(cookie.get("partitionKey"))): cookie
        for cookie in (*old.cookies, *new.cookies)
    }
    return BrowserState(
        cookies=list(cookies.values()),
        origins=old.origins | new.origins,
        session=old.session | new.session,
        restrictions=old.restrictions,
        hidden=old.hidden,
    )


def _cookie_param(cookie: Cookie) -> dict[str, Any]:
    if not cookie.secure and (cookie.partition_key or cookie.name.lower().startswith(("__secure-", "__host-"))):
        raise INVALID_REQUEST(f"The cookie {cookie.name!r} must be secure, or a browser will refuse it.")
    param = cookie.model_dump(exclude_none=True, exclude={"expires", "partition_key", "cross_site_ancestor"})
    if cookie.expires >= 0:
        param["expires"] = cookie.expires
    if cookie.same_site == "None" and not cookie.secure:
        # Firefox and WebKit write this for a cookie that has no SameSite, and Chromium would drop the cookie.
        del param["sameSite"]
    if cookie.partition_key:
        ancestor = cookie.cross_site_ancestor is not False
        param["partitionKey"] = {"topLevelSite": cookie.partition_key, "hasCrossSiteAncestor": ancestor}
    return param


def _playwright_cookie(param: dict[str, Any]) -> dict[str, Any]:
    cookie = {name: param[name] for name in ("name", "value", "domain", "path")}
    defaults = {"expires": -1, "httpOnly": False, "secure": False, "sameSite": "Lax"}
    cookie |= {name: param.get(name, default) for name, default in defaults.items()}
    if partition := param.get("partitionKey"):
        cookie["partitionKey"] = partition["topLevelSite"]
        cookie["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"]
    return cookie


def _pairs(items: list[Item]) -> list[tuple[str, str]]:
    if not all(isinstance(item.name, str) and isinstance(item.value, str) for item in items):
        raise INVALID_REQUEST("Each name and value in localStorage and sessionStorage must be a string.")
    if (
        sum(len((item.name + item.value).encode("utf-16-le", "surrogatepass")) for item in items)
        > 2 * _BROWSER_QUOTA_CHARS
    ):
        raise TOO_LARGE(
            f"A browser holds {_BROWSER_QUOTA_CHARS:,} characters of an origin's localStorage or sessionStorage."
        )
    return [(item.name, item.value) for item in items]


def _items(pairs: Any) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in dict(pairs).items()]


def _text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _well_formed(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
