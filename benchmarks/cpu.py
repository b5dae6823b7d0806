"""Whose processor time each kind of work takes."""

from collections import Counter
from collections.abc import Callable, Iterator

import psutil

from benchmarks.arena import Arena
from benchmarks.sessions import isolated_visit, load, shared_visit
from benchmarks.timing import Row, until_quiet
from tests.harness.cdp import RawCdp
from tests.harness.stack import Stack

_THE_REST = "Chromium, Docker and the rest"


def _parts_of(stack: Stack) -> dict[int, str]:
    replica = psutil.Process(stack.pid("api-0"))
    parts = {process.pid: "replica" for process in (replica, *replica.children())}
    return parts | {stack.pid(name): name for name in ("node", "jobs", "redis")}


def _spent_ms(parts: dict[int, str]) -> Counter[str]:
    spent: Counter[str] = Counter()
    for pid, part in parts.items():
        times = psutil.Process(pid).cpu_times()
        spent[part] += round((times.user + times.system) * 1000)
    machine = psutil.cpu_times()
    spent[_THE_REST] = round((machine.user + machine.system + machine.softirq) * 1000) - spent.total()
    return spent


def _split(work: str, parts: dict[int, str], once: Callable[[], object], count: int) -> Row:
    parts = parts | {psutil.Process().pid: "client"}
    once()
    until_quiet()
    before = _spent_ms(parts)
    for _ in range(count):
        once()
    until_quiet()
    spent = _spent_ms(parts) - before
    return Row(f"CPU time of {work}", ours={part: [ms / count] for part, ms in sorted(spent.items())})


def cpu(arena: Arena) -> Iterator[Row]:
    url, cells, processes = arena.small_page, arena.docker.sdk().sessions, arena.process.sdk().sessions
    in_cells, in_processes = _parts_of(arena.docker), _parts_of(arena.process)
    with cells.create(url) as session, RawCdp(session.cdp_url) as cdp:
        yield _split("a CDP round trip", in_cells, lambda: cdp.call("Browser.getVersion"), 20_000)
        yield _split("a click, among others in a row", in_cells, lambda: session.click("button"), 1000)
    yield _split("a process session", in_processes, lambda: isolated_visit(processes, url), 60)
    yield _split("a shared session", in_processes, lambda: shared_visit(processes, url), 100)
    yield _split("a session in a cell", in_cells, lambda: isolated_visit(cells, url), 30)
    cdp_url, pid = arena.browserless
    yield _split("a Browserless session", {pid: "Browserless"}, lambda: load(cdp_url, url), 60)
