"""Which addresses a crawl follows, and which of them are one page."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote, unquote, urlsplit

from cellwright_wire.crawls import MAX_CRAWLED_URL_CHARS, CrawlOptions
from cellwright_wire.hosts import normalize_host

_TRACKING = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|mc_[ce]id|phpsessid|jsessionid)=", re.IGNORECASE)
_NOT_A_PAGE = re.compile(
    r"\.(zip|gz|tgz|bz2|xz|7z|rar|tar|exe|msi|dmg|iso|deb|rpm|whl|jar|apk|epub|png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?"
    r"|mp[34]|mov|avi|webm|ogg|wav|woff2?|ttf|css|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)
_DATED = re.compile(
    r"calendar|[?&]\w*(date|day|week|month|year)=|(?<!\d)(19|2\d)\d\d[-/]?\d\d?([-/]?\d\d?)?/?($|[?&])", re.IGNORECASE
)
_YEAR = re.compile(r"(?<!\d)(2\d\d\d)[-/]\d|year=(\d{4})", re.IGNORECASE)
_MOST_REPEATS = 3


@dataclass(frozen=True)
class Address:
    url: str
    origin: str
    site: str
    """Its host without `www.`, and its port if that is not the usual one."""
    path: str
    """With its query."""
    key: str

    @property
    def is_dated(self) -> bool:
        return bool(_DATED.search(self.path))

    @property
    def is_far_ahead(self) -> bool:
        return any(int(max(years)) > datetime.now(UTC).year + 1 for years in _YEAR.findall(self.path))

    @property
    def shape(self) -> str:
        return re.sub(r"\d+", "0", self.path)


def parse_address(url: str) -> Address | None:
    """None for what cannot be crawled. A fragment counts only if it is an app's route, such as `#/users`."""
    try:
        parts = urlsplit(url)
        host, port = normalize_host(parts.hostname or ""), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or len(url) > MAX_CRAWLED_URL_CHARS or not url.isprintable():
        return None
    host = f"[{host}]" if ":" in host else host
    host += "" if port in (None, {"http": 80, "https": 443}[parts.scheme]) else f":{port}"
    route = f"#{parts.fragment}" if re.match("[/!].", parts.fragment) else ""
    query = [pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair)]
    folder = re.sub(r"/(index\.html?)?$", "", "/".join(quote(unquote(part)) for part in parts.path.split("/")))
    site, path = host.removeprefix("www."), (parts.path or "/") + f"?{parts.query}" * bool(parts.query) + route
    key = hashlib.sha256(f"{site}{folder}?{'&'.join(sorted(query))}{route}".encode()).hexdigest()[:32]
    return Address(url.partition("#")[0] + route, f"{parts.scheme}://{host}", site, path, key)


def is_in_scope(address: Address, sites: Collection[str], options: CrawlOptions) -> bool:
    if address.site not in sites or any(_matches(pattern, address) for pattern in options.exclude):
        return False
    return not options.include or any(_matches(pattern, address) for pattern in options.include)


def reason_to_skip(address: Address) -> str | None:
    path = address.path.partition("?")[0]
    if _NOT_A_PAGE.search(path):
        return "file"
    names = Counter(part for part in re.split("[/?&]", address.path) if part and not part.isdecimal())
    return "endless" if max(names.values(), default=0) > _MOST_REPEATS else None


def _matches(pattern: str, address: Address) -> bool:
    """A pattern that begins with a slash matches from the path's start, and any other anywhere in the address."""
    first, *rest = unquote(pattern).split("*")
    text = unquote(address.path if first.startswith("/") else address.url)
    if first.startswith("/") and not text.startswith(first):
        return False
    at = 0
    for part in (first, *rest):
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return True
