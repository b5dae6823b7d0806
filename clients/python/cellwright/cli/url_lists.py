"""Lists of URLs as people save them: one a line, or in a column of a table."""

import csv
import re
import sys
from itertools import takewhile
from pathlib import Path

from cellwright.cli.failure import CommandError

_HEADINGS = {"url", "urls", "link", "links", "address", "website"}
_DELIMITERS = "\t;,|"
_URL = re.compile(r"https?://\S.*|([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#].*)?|(localhost|[\d.]{7,15})(:\d+|/).*", re.I)
_LABEL = re.compile(r"\s.*|[^\W\d][^/=&?%]*|\".*")


def read_urls(path: Path) -> list[str]:
    """Blank lines and lines that start with # are passed over."""
    try:
        text = (sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8. Save it as UTF-8 text.") from None
    if "\0" in text:
        raise CommandError(f"{path} is not UTF-8. Save it as UTF-8 text.")
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", "```"))]
    lines = lines[1:] if lines and re.fullmatch(r"sep=.", lines[0]) else lines
    for number, line in enumerate(takewhile(lambda line: "://" not in line, lines)):
        for delimiter in _DELIMITERS:
            headings = [cell.lower() for cell in _rows([line], delimiter)[0]]
            column = next((place for place, heading in enumerate(headings) if heading in _HEADINGS), None)
            if column is not None:
                # Below a lone heading, a comma is a part of its URL.
                return _column(_rows(lines[number + 1 :], delimiter if len(headings) > 1 else "\t"), column)
    return _without_heading(path, lines)


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _column(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows if len(row) > column and row[column]]


def _without_heading(path: Path, lines: list[str]) -> list[str]:
    """A comma or a semicolon may be a part of a URL, so it divides columns only where nothing else makes sense."""
    for delimiter in sorted(_DELIMITERS, key=lambda sign: -sum(sign in line for line in lines)):
        rows = [row for row in _rows(lines, delimiter) if any(row)]
        split = [line for line in lines if len(_rows([line], delimiter)[0]) > 1]
        if not split or (delimiter != "\t" and 2 * len(split) <= len(lines)):
            continue
        counts = [
            sum(bool(_URL.fullmatch(url)) for url in _column(rows, n)) for n in range(max(map(len, rows), default=0))
        ]
        if not any(counts):
            continue
        column = counts.index(max(counts))
        if counts.count(max(counts)) > 1:
            raise CommandError(f"{path} has URLs in several columns. Add a first line that names one of them `url`.")
        rests = [line.partition(delimiter)[2] for line in split]
        is_table = delimiter == "\t" or column or path.suffix.lower() in (".csv", ".tsv")
        if (
            is_table
            or any(line.lstrip().startswith('"') for line in split)
            or all(" " in rest or not rest for rest in rests)
        ):
            # Rows above the first URL are a title, or headings that we do not know.
            urls = _column(rows, column)
            return urls[next(at for at, url in enumerate(urls) if _URL.fullmatch(url)) :]
        if (all(map(_LABEL.fullmatch, rests)) and len(lines) > 1) or (
            len(split) > 1 and all(map(str.isdecimal, rests))
        ):
            raise CommandError(
                f"In {path}, {split[0].strip()[:100]!r} could be one URL or two columns. "
                f"Add a first line: `url` for the one, or `url{delimiter}name` for the other."
            )
    urls = [line.strip().strip('"') for line in lines]
    if spaced := next((url for url in urls if "://" in url and re.search(r"\s", url)), None):
        raise CommandError(f"In {path}, {spaced[:100]!r} has a space. Put a tab between columns, and %20 in a URL.")
    return urls
