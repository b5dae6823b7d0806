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
    from tqdm import tqdm

    failed = 0
    with tqdm(total=total, unit="page") as bar:

        def count(result: Scraped) -> None:
            nonlocal failed
            failed += result.error is not None
            bar.set_postfix_str(f"{failed} failed", refresh=False)
            bar.update()

        yield count
