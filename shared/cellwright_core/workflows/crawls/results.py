"""What each outcome of a visit does to a crawl's frontier."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from urllib.parse import urljoin

from protego import Protego

from cellwright_core.domains.crawls.addresses import Address, is_in_scope, parse_address, reason_to_skip
from cellwright_core.domains.crawls.frontier import Candidate, Claim, Frontier
from cellwright_core.workflows.sessions.scrape import BROWSER_FAULTS
from cellwright_protocol.visits import Found, Visited
from cellwright_wire.crawls import HTTP_STATUS, ROBOTS_DISALLOWED, CrawlOptions
from cellwright_wire.errors import CellwrightError

AGENT = "Cellwright"
_PASSING = {*BROWSER_FAULTS, "timeout", "navigation_failed", "download_failed", "internal"}
_RETRIES, _RETRIES_WHEN_BUSY = 2, 8
_LONGEST_WAIT_S = 3600
_MAX_REPEATS, _MAX_DATED_REPEATS = 10, 3
_MAX_SITEMAPS = 1000


@dataclass
class Result:
    claim: Claim
    visited: Visited | None = None
    error: CellwrightError | None = None
    sealed: bytes | None = None
    links: list[tuple[Found, Address]] = field(default_factory=list)
    is_lost: bool = False
    """The visit came to nothing through no fault of the page, as when its node died."""
    is_disallowed: bool = False


def record(frontier: Frontier, options: CrawlOptions, result: Result) -> list[Found]:
    """Returns the links that the frontier now knows of."""
    claim, visited, error = result.claim, result.visited, result.error
    if not frontier.holds(claim):
        return []
    status = (visited and visited.status) or 0
    is_busy = visited is not None and (status == 429 or (status == 503 and bool(visited.retry_after)))
    if status >= 400:
        error = HTTP_STATUS(f"{claim.url} answered with status {status}.")
    if result.is_lost:
        frontier.put_back(claim, 0.5, failed=False)
    elif visited and is_busy and claim.failures < _RETRIES_WHEN_BUSY:
        frontier.slow_down(claim, min(_seconds(visited.retry_after) or 2**claim.failures, _LONGEST_WAIT_S))
        frontier.put_back(claim, 0, failed=True)
    elif error and not result.is_disallowed and claim.failures < _RETRIES and (status >= 500 or error.code in _PASSING):
        frontier.put_back(claim, 2**claim.failures / 2, failed=True)
    elif claim.kind == "robots":
        is_absent = 400 <= status < 500 and not is_busy
        _record_robots(
            frontier, options, claim, visited.robots if visited and not error else "", None if is_absent else error
        )
    elif claim.kind == "sitemap":
        frontier.end_file(claim)
        _add_sitemaps(frontier, claim, visited.sitemaps if visited and claim.repeats < 2 else [])
        return _add_links(frontier, options, result.links, 1, None, 0)
    elif result.is_disallowed and error is None and claim.depth > 0:
        frontier.skip(claim, "robots")
    elif result.is_disallowed:
        refusal = ROBOTS_DISALLOWED(f"{claim.origin}/robots.txt does not allow {claim.url}.")
        frontier.store(claim, None, error or refusal, None)
    elif error or visited is None:
        frontier.store(claim, result.sealed, error, None)
    else:
        return _record_page(frontier, options, result, visited)
    return []


def _record_robots(
    frontier: Frontier, options: CrawlOptions, claim: Claim, text: str, error: CellwrightError | None
) -> None:
    rules = Protego.parse(text)
    delay_s = min(rules.crawl_delay(AGENT) or 0, _LONGEST_WAIT_S) if options.obey_robots else 0
    frontier.set_robots(claim, text, delay_s, error)
    frontier.end_file(claim)
    if options.sitemaps and options.max_depth != 0 and not error:
        _add_sitemaps(frontier, claim, list(rules.sitemaps) or ["/sitemap.xml"])


def _add_sitemaps(frontier: Frontier, claim: Claim, urls: list[str]) -> None:
    """`repeats` counts the indexes above a sitemap, since they too could go on without end."""
    found = []
    for url in urls[:_MAX_SITEMAPS]:
        with suppress(ValueError):
            if (address := parse_address(urljoin(claim.url, url))) and address.site in frontier.crawl.sites:
                found.append(Candidate(address, 1, "sitemap", repeats=claim.repeats + (claim.kind == "sitemap")))
    frontier.add(found)


def _record_page(frontier: Frontier, options: CrawlOptions, result: Result, visited: Visited) -> list[Found]:
    claim, crawl = result.claim, frontier.crawl
    address = parse_address(visited.page.url) if visited.page else None
    if address and address.key != claim.key:
        if claim.depth == 0:  # Where a starting address leads is the site that was meant.
            crawl.sites = sorted({*crawl.sites, address.site})
        is_wanted = claim.depth == 0 or is_in_scope(address, crawl.sites, options)
        if not (is_wanted and frontier.take_over(address, claim.depth)):
            frontier.skip(claim, "redirect")
            return []
    digest = (visited.undated_digest if claim.is_dated else visited.digest) or None
    is_stale = claim.is_dated and address is not None and address.is_far_ahead
    repeats = claim.repeats + 1 if is_stale or (digest and frontier.has_seen(digest)) else 0
    frontier.store(claim, result.sealed, None, digest)
    if options.ends_at(claim.depth):
        return []
    return _add_links(frontier, options, result.links, claim.depth + 1, address, repeats)


def _add_links(
    frontier: Frontier,
    options: CrawlOptions,
    links: list[tuple[Found, Address]],
    depth: int,
    parent: Address | None,
    repeats: int,
) -> list[Found]:
    """After a run of pages with nothing new, as in a calendar, links to more of their kind are not followed."""
    candidates, offered = [], []
    for link, address in links:
        if is_in_scope(address, frontier.crawl.sites, options):
            is_dated = link.steps_in_time or address.is_dated
            is_alike = parent is not None and address.shape == parent.shape
            is_endless = repeats >= _MAX_DATED_REPEATS if is_dated else is_alike and repeats >= _MAX_REPEATS
            skip = "unsafe" if link.acts else "endless" if is_endless else reason_to_skip(address)
            candidates.append(Candidate(address, depth, "page", skip, is_dated, repeats))
        offered.append(link)
    frontier.add(candidates)
    return offered


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return int(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
