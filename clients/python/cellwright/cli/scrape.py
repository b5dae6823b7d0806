"""`cellwright scrape`."""

import base64
import json as jsonlib
import re
import sys
from pathlib import Path
from typing import Any, cast

from cellwright import Cellwright
from cellwright.cli.failure import CommandError
from cellwright.cli.terminal import printable
from cellwright.cli.url_lists import read_urls
from cellwright.options import ScrapeArguments
from cellwright.progress import Scraped
from cellwright_wire.reading import Extracted, Format

SUFFIXES: dict[Format, str] = {
    "markdown": "md",
    "text": "txt",
    "html": "html",
    "links": "links.txt",
    "screenshot": "png",
    "pdf": "pdf",
}
_BINARY = ("screenshot", "pdf")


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
    as_text = not (json or out) and (formats == ["links"] or (len(wanted) == 1 and not input))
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
                print(printable("\n".join(bytes_of(result.page, name).decode() for name in formats)))
                if not result.page.settled:
                    print(printable(f"cellwright: {result.url} was still loading."), file=sys.stderr)
            elif len(wanted) == 1:
                raise CommandError(str(result.error))
            else:
                print(printable(f"cellwright: {result.url}: {result.error}"), file=sys.stderr)
    sys.exit(failed)


def _record(result: Scraped, formats: list[Format], out: Path | None) -> dict[str, Any]:
    record: dict[str, Any] = {"index": result.index, "input": result.url}
    if result.page is None:
        assert result.error is not None
        return record | {"error": {"code": result.error.code, "message": result.error.detail}}
    if out is None:
        return record | result.page.model_dump(exclude_none=True)
    out.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", result.url.partition("://")[2] or result.url).strip("-.")[:100]
    files = {name: out / f"{result.index + 1:05}-{stem}.{SUFFIXES[name]}" for name in formats}
    for name, file in files.items():
        file.write_bytes(bytes_of(result.page, name))
    return (
        record
        | result.page.model_dump(include={"url", "title", "status", "settled"})
        | {"files": list(map(str, files.values()))}
    )


def bytes_of(page: Extracted, name: Format) -> bytes:
    if name == "links":
        return "\n".join(link.url for link in page.links or ()).encode()
    content: str = getattr(page, name) or ""
    return base64.b64decode(content) if name in _BINARY else content.encode()
