"""Reads the files that logins are exported in, each into the form of Playwright's `storage_state`."""

import json
from typing import Any

from cellwright_wire.errors import INVALID_REQUEST

_KEPT = {"name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite", "partitionKey"}
_KEPT |= {"http_only", "same_site", "partition_key", "_crHasCrossSiteAncestor"}
_HTTP_ONLY = "#HttpOnly_"


def read_logins(file: bytes) -> Any:
    """A `storage_state`, a JSON list of cookies as extensions and drivers write it, or a Netscape cookies.txt."""
    try:
        text = file.decode(json.detect_encoding(file), "surrogatepass")
    except UnicodeDecodeError:
        raise INVALID_REQUEST("This file is in another encoding than UTF-8. Save it as UTF-8.") from None
    if not text.lstrip().startswith(("{", "[")) and ("\t" in text or text.lstrip().startswith("#")):
        return {"cookies": _netscape(text)}
    try:
        # Unlike pydantic's parser, this one takes half a surrogate pair.
        parsed = json.loads(text, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        raise INVALID_REQUEST(
            f"This is neither JSON ({error}) nor a cookies.txt file, whose fields are separated by tabs."
        ) from None
    except (RecursionError, ValueError):
        raise INVALID_REQUEST("This JSON is nested too deeply, or has a number that is too long.") from None
    state = {"cookies": parsed} if isinstance(parsed, list) else parsed
    if isinstance(state, dict) and isinstance(state.get("cookies"), list):
        state["cookies"] = [_cookie(cookie) if isinstance(cookie, dict) else cookie for cookie in state["cookies"]]
    return state


def _cookie(given: dict[str, Any]) -> dict[str, Any]:
    """Exporters add their own bookkeeping, such as `storeId` and `size`, which is left out."""
    cookie = {name: value for name, value in given.items() if name in _KEPT and value is not None}
    expires = next((given[name] for name in ("expires", "expirationDate", "expiry") if given.get(name)), -1)
    cookie["expires"] = -1 if given.get("session") is True else expires
    if "domain" not in cookie and isinstance(given.get("url"), str):
        cookie["domain"] = given["url"].partition("://")[2].partition("/")[0].partition(":")[0]
        cookie.setdefault("secure", given["url"].startswith("https:"))
    if isinstance(given.get("hostOnly"), bool) and isinstance(cookie.get("domain"), str):
        cookie["domain"] = _scoped(cookie["domain"], covers_subdomains=not given["hostOnly"])
    if isinstance(partition := cookie.get("partitionKey"), dict):
        cookie["partitionKey"] = partition.get("topLevelSite") or None
        cookie["_crHasCrossSiteAncestor"] = partition.get("hasCrossSiteAncestor")
    return cookie


def _scoped(domain: str, *, covers_subdomains: bool) -> str:
    """An address, or a name with no dot, has no subdomains that a browser would send a cookie to."""
    host = domain.strip().removeprefix(".")
    return f".{host}" if covers_subdomains and "." in host and not host.replace(".", "").isdecimal() else host


def _netscape(text: str) -> list[dict[str, Any]]:
    """The standard library's reader needs a path and a header line, and quotes values in its errors."""
    cookies = []
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        entry = line.lstrip().removeprefix(_HTTP_ONLY)
        if not entry.strip() or entry.startswith("#"):
            continue
        fields = [field.strip() for field in entry.rstrip().split("\t")]
        domain, subdomains, path, secure, expires, name, value = [*fields, *[""] * 7][:7]
        flags_are_sound = {subdomains.upper(), secure.upper()} <= {"TRUE", "FALSE"}
        if (
            len(fields) not in (6, 7)
            or not flags_are_sound
            or not (expires or "0").lstrip("-").replace(".", "", 1).isdecimal()
        ):
            raise INVALID_REQUEST(
                f"Line {number} is not a cookie. Each has seven fields, separated by tabs: "
                "domain, TRUE or FALSE, path, TRUE or FALSE, expiry in seconds, name and value."
            )
        cookie = {"domain": domain, "hostOnly": subdomains.upper() == "FALSE" and not domain.startswith(".")}
        cookie |= {"secure": secure.upper() == "TRUE", "httpOnly": line.lstrip().startswith(_HTTP_ONLY)}
        cookies.append(_cookie({**cookie, "path": path, "name": name, "value": value, "expires": float(expires or 0)}))
    if not cookies:
        raise INVALID_REQUEST("This cookies.txt file holds no cookie.")
    return cookies


def _refuse(constant: str) -> None:
    raise INVALID_REQUEST(f"{constant} is not JSON.")
