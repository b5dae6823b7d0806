"""CSV downloads, in which text stays text when a spreadsheet opens them."""

import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence

from litestar.response import Stream

Rows = Iterable[Sequence[object]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_download(name: str, header: Sequence[str], batches: AsyncIterator[Rows]) -> Stream:
    async def chunks() -> AsyncIterator[bytes]:
        yield _encode([header])
        async for rows in batches:
            yield _encode(rows)

    return Stream(chunks(), media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _encode(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
