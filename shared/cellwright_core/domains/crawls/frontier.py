"""The addresses that a crawl has yet to visit. A page's result, its links and the counts commit together."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.crawls.addresses import Address, parse_address
from cellwright_core.domains.crawls.tables import crawl_hosts, crawl_pages, crawls
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.schema import now
from cellwright_wire.crawls import Crawl, CrawlOptions
from cellwright_wire.errors import NOT_FOUND, TOO_LARGE, CellwrightError, ErrorCode
from cellwright_wire.results import ActionFailure

_MAX_STORED_BYTES = 2 * 2**30
_SPARE_ADDRESSES = 2000
_LONGEST_GAP_S = 60
_RESERVED_AHEAD_S = 0.1
_CHUNK = 500

_pages, _hosts = crawl_pages.c, crawl_hosts.c
# Each page passes through these, and building a statement takes longer than running it.
_CRAWL = select(crawls).where(crawls.c.id == bindparam("crawl"))
_CRAWL_LOCKED = _CRAWL.with_for_update()
_SAVE = crawls.update().where(crawls.c.id == bindparam("crawl"))
_OURS = _pages.crawl_id == bindparam("crawl")
_PAGE = _OURS & (_pages.key == bindparam("page"))
_CHANGE_PAGE = crawl_pages.update().where(_PAGE)
_STATE = select(_pages.status, _pages.claims, _pages.depth).where(_PAGE)
_HOST = (_hosts.crawl_id == bindparam("crawl")) & (_hosts.origin == bindparam("host"))
_CHANGE_HOST = crawl_hosts.update().where(_HOST)
_KNOWN = select(_pages.key, _pages.status, _pages.depth).where(_OURS, _pages.key.in_(bindparam("keys", expanding=True)))
_RUNNING = select(_pages.kind, _pages.depth).where(_OURS, _pages.status == "running")
_QUEUED = select(_pages.depth).where(_OURS, _pages.status == "queued").order_by(_pages.depth).limit(1)
_SEEN = select(_pages.key).where(_OURS, _pages.digest == bindparam("seen")).limit(1)
_NEXT = (
    select(crawl_pages, _hosts.next_at, _hosts.gap_s, _hosts.least_gap_s)
    .join(crawl_hosts, (_hosts.crawl_id == _pages.crawl_id) & (_hosts.origin == _pages.origin))
    .where(_OURS, _pages.status == "queued", _pages.not_before <= bindparam("soon"))
    .where(_hosts.next_at <= bindparam("soon"), _hosts.robots.is_not(None) | (_pages.kind == "robots"))
    .order_by(_pages.depth, _pages.number)
    .limit(1)
)


class CrawlRow(Crawl):
    workspace_id: str
    key_id: str
    sealed: bytes | None
    sites: list[str]
    addresses: int = 0
    stored_bytes: int = 0

    @property
    def pages_ended(self) -> int:
        return self.pages_succeeded + self.pages_failed

    def describe(self) -> Crawl:
        return Crawl.model_validate(self.model_dump(include=set(Crawl.model_fields)))

    def save(self, conn: Connection) -> None:
        conn.execute(_SAVE, {"crawl": self.id, **self.model_dump(exclude={"id", "urls", "sealed"})})

    def end(self, conn: Connection, error: CellwrightError | None) -> None:
        if self.ended_at is None:
            self.status, self.ended_at, self.error = "failed" if error else "succeeded", now(), failure_of(error)
            self.save(conn)
            conn.execute(_SAVE, {"crawl": self.id, "sealed": None})
            conn.execute(crawl_pages.delete().where(_OURS, _pages.position.is_(None)), {"crawl": self.id})
            event = self.describe().model_dump(exclude={"urls"})
            emit(conn, self.workspace_id, "crawl.failed" if error else "crawl.succeeded", event)


class Claim(BaseModel):
    """An address that one worker is to visit, no sooner than `next_at`."""

    key: str
    url: str
    origin: str
    kind: str
    depth: int
    claims: int
    failures: int
    is_dated: bool
    repeats: int
    next_at: float
    gap_s: float
    least_gap_s: float


@dataclass(frozen=True)
class Candidate:
    address: Address
    depth: int
    kind: str = "page"
    skip: str | None = None
    is_dated: bool = False
    repeats: int = 0

    @property
    def key(self) -> str:
        return self.address.key if self.kind == "page" else f"{self.kind} {self.address.origin} {self.address.key}"


def failure_of(error: CellwrightError | None) -> ActionFailure | None:
    return ActionFailure(code=error.code, message=error.detail[:2000].replace("\0", "")) if error else None


def load_crawl(conn: Connection, crawl_id: str, *, lock: bool = False) -> CrawlRow:
    if (row := conn.execute(_CRAWL_LOCKED if lock else _CRAWL, {"crawl": crawl_id}).mappings().first()) is None:
        raise NOT_FOUND("The crawl was deleted.")
    return CrawlRow.model_validate(row)


def load_robots(conn: Connection, crawl_id: str, origin: str) -> tuple[str, dict[str, str] | None]:
    row = conn.execute(select(_hosts.robots, _hosts.error).where(_HOST), {"crawl": crawl_id, "host": origin}).one()
    return row.robots, row.error


class Frontier:
    """One transaction's view of it. The crawl's row must be locked."""

    def __init__(self, conn: Connection, crawl: CrawlRow, options: CrawlOptions) -> None:
        self.crawl, self._conn, self._options = crawl, conn, options

    def save(self) -> None:
        self.crawl.save(self._conn)

    def add(self, candidates: Sequence[Candidate]) -> None:
        """An address that is known already stays as it is, unless it has been found nearer or found to be unsafe."""
        for start in range(0, len(candidates), _CHUNK):
            new = {candidate.key: candidate for candidate in candidates[start : start + _CHUNK]}
            for known in self._run(_KNOWN, keys=list(new)).all():
                found = new.pop(known.key)
                if known.status == "queued" and found.skip == "unsafe" and known.depth > 0:
                    self._pass_over(known.key, "unsafe")
                elif known.status == "queued" and found.depth < known.depth:
                    self._run(_CHANGE_PAGE, page=known.key, depth=found.depth)
            self._insert(list(new.values()))

    def take_back(self, worker: int) -> None:
        """Whatever this worker held when it last stopped."""
        held = crawl_pages.update().where(_OURS, _pages.status == "running", _pages.worker == bindparam("holder"))
        self._run(held, holder=worker, status="queued")

    def claim(self, worker: int) -> Claim | None:
        """The next address that is due. If none is left, the crawl ends."""
        crawl, running = self.crawl, self._run(_RUNNING).all()
        if crawl.stored_bytes > _MAX_STORED_BYTES:
            crawl.end(self._conn, TOO_LARGE(f"A crawl may store {_MAX_STORED_BYTES // 2**30} GiB."))
            return None
        has_room = crawl.pages_ended + sum(page.kind == "page" for page in running) < crawl.max_pages
        row = self._run(_NEXT, soon=time.time() + _RESERVED_AHEAD_S).mappings().first() if has_room else None
        if row is None:
            if crawl.pages_ended >= crawl.max_pages or not (running or self._run(_QUEUED).first()):
                self._conclude()
            return None
        claim = Claim.model_validate(row)
        if self._options.max_depth is not None:
            # A page that is two links nearer could yet show that this one is nearer too.
            nearest = min([self._run(_QUEUED).scalar_one(), *(page.depth for page in running)])
            if claim.depth > max(nearest, 0) + 1:
                return None
        claim.claims, claim.next_at = claim.claims + 1, max(claim.next_at, time.time())
        self._run(_CHANGE_PAGE, page=claim.key, status="running", worker=worker, claims=claim.claims)
        self._run(_CHANGE_HOST, host=claim.origin, next_at=claim.next_at + claim.gap_s)
        crawl.status, crawl.started_at = "running", crawl.started_at or now()
        return claim

    def holds(self, claim: Claim) -> bool:
        """False if the address has since been given to another worker, or was reached through a redirect."""
        state = self._run(_STATE, page=claim.key).first()
        return state is not None and (state.status, state.claims) == ("running", claim.claims)

    def put_back(self, claim: Claim, wait_s: float, *, failed: bool) -> None:
        values = {"status": "queued", "not_before": time.time() + wait_s, "failures": claim.failures + failed}
        self._run(_CHANGE_PAGE, page=claim.key, **values)

    def slow_down(self, claim: Claim, wait_s: float) -> None:
        gap_s = max(claim.least_gap_s, min(max(2 * claim.gap_s, 0.25), _LONGEST_GAP_S))
        self._run(_CHANGE_HOST, host=claim.origin, gap_s=gap_s, next_at=time.time() + max(wait_s, gap_s))

    def skip(self, claim: Claim, reason: str) -> None:
        self._pass_over(claim.key, reason)

    def end_file(self, claim: Claim) -> None:
        self._run(_CHANGE_PAGE, page=claim.key, status="ended")

    def set_robots(self, claim: Claim, text: str, delay_s: float, error: CellwrightError | None) -> None:
        gap_s, failure = max(claim.least_gap_s, delay_s), failure_of(error)
        values = {"robots": text, "error": failure and failure.model_dump(), "gap_s": gap_s, "least_gap_s": gap_s}
        self._run(_CHANGE_HOST, host=claim.origin, **values)

    def take_over(self, address: Address, depth: int) -> bool:
        """For the address that a page redirected to. False if that has been stored already."""
        state = self._run(_STATE, page=address.key).first()
        if state is None:
            self._insert([Candidate(address, depth, skip="redirect")])
        elif state.status in ("queued", "running"):
            self._pass_over(address.key, "redirect")
        elif state.status == "ended" or self._run(_SEEN, seen=address.key).first():
            return False
        self._run(_CHANGE_PAGE, page=address.key, digest=address.key)
        return True

    def has_seen(self, digest: str) -> bool:
        return self._run(_SEEN, seen=digest).first() is not None

    def store(self, claim: Claim, sealed: bytes | None, error: CellwrightError | None, digest: str | None) -> None:
        crawl, failure = self.crawl, failure_of(error)
        crawl.pages_queued -= 1
        crawl.pages_failed += error is not None
        crawl.pages_succeeded += error is None
        crawl.stored_bytes += len(sealed or b"")
        values = {"status": "ended", "sealed": sealed, "error": failure and failure.model_dump(), "digest": digest}
        self._run(_CHANGE_PAGE, page=claim.key, position=crawl.pages_ended, **values)
        if error is None and claim.gap_s > claim.least_gap_s:
            eased = crawl_hosts.update().where(_HOST, _hosts.gap_s * 0.9 >= _hosts.least_gap_s)
            self._run(eased.values(gap_s=_hosts.gap_s * 0.9), host=claim.origin)

    def _conclude(self) -> None:
        crawl, error = self.crawl, None
        crawl.complete = not (crawl.pages_queued or crawl.skipped.get("max_pages"))
        if not crawl.pages_succeeded:
            first = self._run(select(_pages.error).where(_OURS, _pages.position == 1)).scalar()
            error = ErrorCode(first["code"], 422)(first["message"]) if first else NOT_FOUND("It found no page to read.")
        crawl.end(self._conn, error)

    def _insert(self, candidates: list[Candidate]) -> None:
        crawl, rows = self.crawl, []
        if origins := {candidate.address.origin for candidate in candidates if not candidate.skip}:
            known = select(_hosts.origin).where(_hosts.crawl_id == crawl.id)
            for origin in sorted(origins - set(self._conn.scalars(known))):
                candidates = [*self._add_host(origin), *candidates]
        for candidate in candidates:
            waiting = crawl.pages_ended + crawl.pages_queued if candidate.kind == "page" else 0
            if waiting >= crawl.max_pages + _SPARE_ADDRESSES or crawl.addresses >= 10 * crawl.max_pages + 100_000:
                self._count("max_pages")
                continue
            if candidate.skip:
                self._count(candidate.skip)
            crawl.pages_queued += candidate.kind == "page" and not candidate.skip
            crawl.addresses += 1
            address = candidate.address
            row: dict[str, object] = {
                "crawl_id": crawl.id,
                "key": candidate.key,
                "url": address.url,
                "origin": address.origin,
            }
            row |= {"kind": candidate.kind, "status": "skipped" if candidate.skip else "queued"}
            row |= {"depth": candidate.depth, "number": crawl.addresses, "repeats": candidate.repeats}
            rows.append(row | {"is_dated": candidate.is_dated, "claims": 0, "failures": 0, "not_before": 0})
        if rows:
            self._conn.execute(crawl_pages.insert(), rows)

    def _add_host(self, origin: str) -> list[Candidate]:
        options, robots = self._options, parse_address(f"{origin}/robots.txt")
        wanted = robots if options.obey_robots or options.sitemaps else None
        gaps = {"gap_s": 1 / options.requests_per_s, "least_gap_s": 1 / options.requests_per_s}
        host = {"crawl_id": self.crawl.id, "origin": origin, "robots": None if wanted else "", "next_at": 0}
        self._conn.execute(crawl_hosts.insert(), {**host, **gaps})
        return [Candidate(wanted, -1, "robots")] if wanted else []

    def _pass_over(self, key: str, reason: str) -> None:
        self._run(_CHANGE_PAGE, page=key, status="skipped")
        self.crawl.pages_queued -= 1
        self._count(reason)

    def _count(self, reason: str) -> None:
        self.crawl.skipped[reason] = self.crawl.skipped.get(reason, 0) + 1

    def _run(self, statement: Any, **values: object) -> Any:
        return self._conn.execute(statement, {"crawl": self.crawl.id, **values})
