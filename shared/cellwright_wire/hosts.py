"""Host names and URLs as people type them, in the one form that rules are matched against."""

import ipaddress
import re
from urllib.parse import urlsplit

_LABEL = re.compile(r"[a-z0-9_-]{1,63}")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
MAX_URL_CHARS = 32_768


def normalize_host(host: str) -> str:
    """Lower case, punycode, no trailing dot and no brackets. Raises ValueError for what cannot be a host."""
    bare = host.strip().removeprefix("[").removesuffix("]")
    if ":" in bare:
        return str(ipaddress.IPv6Address(bare))
    mapped = bare.lower() if bare.isascii() else _remapped(bare)
    labels = [
        label if label.isascii() else "xn--" + label.encode("punycode").decode()
        for label in mapped.removesuffix(".").split(".")
    ]
    if len(mapped) > 254 or not all(_LABEL.fullmatch(label) for label in labels):
        raise ValueError(f"{host[:100]!r} is not a host name")
    return ".".join(labels)


def _remapped(host: str) -> str:
    import idna  # Here, since the browsing commands import this module as they start.

    try:
        return idna.uts46_remap(host, std3_rules=False)
    except idna.IDNAError:
        return ""


def is_loopback_host(host: str) -> bool:
    """Whether a normalized host means this machine by its spelling alone, with no look-up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def normalize_url(text: str) -> str:
    """An http, https or about:blank URL. A bare host gets https, or http if it is loopback."""
    url = text.strip()
    if url.lower() == "about:blank":
        return "about:blank"
    bare = not _SCHEME.match(url)
    parts = urlsplit(f"//{url.removeprefix('//')}" if bare else url)
    if not bare and parts.scheme not in ("http", "https"):
        raise ValueError(f"only http, https and about:blank can be opened, not {parts.scheme[:20]}:")
    if not parts.hostname:
        raise ValueError("the URL has no host")
    host = normalize_host(parts.hostname)
    if parts.port == 0:
        raise ValueError("port 0 cannot be opened")
    return f"{'http' if is_loopback_host(host) else 'https'}://{url.removeprefix('//')}" if bare else url
