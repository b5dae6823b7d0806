"""The results of a bulk scrape, and the bar that counts them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cellwright_wire.errors import CellwrightError
from cellwright_wire.reading import Extracted


@dataclass(frozen=True)
class Scraped:
    """Either `page` or `error` is set. `index` is the URL's place in the input."""

    index: int
    url: str
    page: Extracted | None = None
    error: CellwrightError | None = None


@contextmanager
def progress_bar(total: int | None, *, shown: bool) -> Iterator[Callable[[Scraped], None]]:
    if not shown:
        yield lambda _result: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), "{task.fields[failed]} failed", TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("scraping", total=total, failed=0)
        yield lambda result: bar.update(task, advance=1, failed=bar.tasks[0].fields["failed"] + bool(result.error))
