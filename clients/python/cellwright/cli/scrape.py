"""`cellwright scrape`."""

import base64
import csv
import json as jsonlib
import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from cellwright import Cellwright
from cellwright.cli.failure import CommandError
from cellwright.cli.terminal import printable
from cellwright.options import ScrapeArguments
from cellwright.progress import Scraped
from cellwright_wire.reading import Extracted, Format

_SUFFIXES: dict[Format, str] = {
    "markdown": "md",
    "text": "txt",
    "html": "html",
    "links": "links.txt",
    "screenshot": "png",
    "pdf": "pdf",
}
_BINARY = ("screenshot", "pdf")
_URL_HEADINGS = {"url", "urls", "link", "links", "address", "website"}


def scrape(
    *,
    urls: list[str],
    input: str | None,
    format: list[Format] | None,
    out: str | None,
    main_content: bool,
    full_page: bool,
    wait_for: str | None,
    profile: str | None,
    concurrency: int,
    timeout_ms: int | None,
    json: bool,
) -> None:
    wanted = [*urls, *(read_urls(Path(input)) if input else [])]
    formats = format or ["markdown"]
    if not wanted:
        raise CommandError(f"{input} holds no URL." if input else "Give a URL, or a file of them with --input.")
    if not (out or json) and set(formats) & set(_BINARY):
        raise CommandError("A screenshot or a PDF needs --out FOLDER, or --json for base64.")
    options: dict[str, Any] = {
        "formats": formats,
        "main_content": main_content,
        "full_page": full_page,
        "wait": wait_for and {"selector": wait_for},
        "profile": profile,
        "timeout_ms": timeout_ms,
    }
    as_text = len(wanted) == 1 and not (json or out or input)
    failed = False
    with Cellwright() as client:
        shown = len(wanted) > 1 and sys.stderr.isatty()
        arguments = cast(ScrapeArguments, options)
        for result in client.scrape_many(wanted, concurrency=concurrency, progress=shown, **arguments):
            failed |= result.error is not None
            if not as_text:
                print(
                    jsonlib.dumps(_record(result, formats, Path(out) if out else None), ensure_ascii=False), flush=True
                )
            elif result.page:
                print(printable("\n".join(_bytes(result.page, name).decode() for name in formats)))
            else:
                raise CommandError(str(result.error))
    sys.exit(failed)


def read_urls(path: Path) -> list[str]:
    """Blank lines and lines that start with # are passed over."""
    try:
        text = (sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8. Save it as UTF-8 text.") from None
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    for number, line in enumerate(takewhile(lambda line: "://" not in line, lines)):
        for delimiter in ",;\t":
            headings = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter))]
            column = next((place for place, heading in enumerate(headings) if heading in _URL_HEADINGS), None)
            if column is not None:
                # Below a lone heading, a comma is a part of its URL.
                rows = csv.reader(
                    lines[number + 1 :], delimiter=delimiter if len(headings) > 1 else "\t", skipinitialspace=True
                )
                return [row[column].strip() for row in rows if len(row) > column and row[column].strip()]
    return [line.strip().strip('"') for line in lines]


def _record(result: Scraped, formats: list[Format], out: Path | None) -> dict[str, Any]:
    record: dict[str, Any] = {"index": result.index, "input": result.url}
    if result.page is None:
        assert result.error is not None
        return record | {"error": {"code": result.error.code, "message": result.error.detail}}
    if out is None:
        return record | result.page.model_dump(exclude_none=True)
    out.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", result.url.partition("://")[2] or result.url).strip("-.")[:100]
    files = {name: out / f"{result.index + 1:05}-{stem}.{_SUFFIXES[name]}" for name in formats}
    for name, file in files.items():
        file.write_bytes(_bytes(result.page, name))
    return (
        record | result.page.model_dump(include={"url", "title", "status"}) | {"files": list(map(str, files.values()))}
    )


def _bytes(page: Extracted, name: Format) -> bytes:
    if name == "links":
        return "\n".join(link.url for link in page.links or ()).encode()
    content: str = getattr(page, name) or ""
    return base64.b64decode(content) if name in _BINARY else content.encode()
