"""Interleaved samples, and the table that reports them."""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import psutil


@dataclass
class Row:
    """`ours` and `peers` map a contender's name to its samples."""

    work: str
    unit: str = "ms"
    target: str = ""
    higher_is_better: bool = False
    ours: dict[str, list[float]] = field(default_factory=dict)
    peers: dict[str, list[float]] = field(default_factory=dict)

    def lines(self) -> Iterator[str]:
        medians = [statistics.median(samples) for samples in self.peers.values()]
        best = (max if self.higher_is_better else min)(medians, default=None)
        for number, (name, samples) in enumerate({**self.ours, **self.peers}.items()):
            median = statistics.median(samples)
            p95 = _figure(statistics.quantiles(samples, n=20, method="inclusive")[-1]) if len(samples) >= 10 else ""
            ratio = f"{median / best:.2g}×" if best and name in self.ours else ""
            work, target = (self.work, self.target) if number == 0 else ("", "")
            yield f"| {work} | {name} | {_figure(median)} {self.unit} | {p95} | {ratio} | {target} |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


HEADER = "| Work | Contender | Median | p95 | Ratio to best peer | Target |\n|---|---|---|---|---|---|"

Contender = Callable[["Stopwatch"], object]


class Stopwatch:
    """A contender times its own work with this, and checks the result outside it."""

    def __init__(self) -> None:
        self.ms = 0.0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.ms += (time.perf_counter() - started) * 1000


def race(
    row: Row,
    ours: Mapping[str, Contender],
    peers: Mapping[str, Contender],
    rounds: int,
    before: Callable[[], object] = lambda: None,
    warm_up: int = 2,
) -> Row:
    """Each contender runs once in each round. The rounds of `warm_up` come first, and do not count.

    The order changes, since whoever follows a heavy contender finds the caches cold.
    """
    row.ours, row.peers = {name: [] for name in ours}, {name: [] for name in peers}
    turns = list(zip([*ours.values(), *peers.values()], [*row.ours.values(), *row.peers.values()], strict=True))
    shuffle = random.Random(0).shuffle
    for number in range(rounds + warm_up):
        shuffle(turns)
        for contender, samples in turns:
            before()
            contender(stopwatch := Stopwatch())
            if number >= warm_up:
                samples.append(stopwatch.ms)
    return row


def until_quiet() -> None:
    """Waits out the last contender's clean-up and refill, so that the next one does not pay for them."""
    deadline, calm = time.monotonic() + 10, 0
    while calm < 4 and time.monotonic() < deadline:
        calm = calm + 1 if psutil.cpu_percent(0.1) < 20 else 0
