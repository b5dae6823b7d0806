"""`cellwright crawl`. The crawl runs on the server, so the command can stop, and later take up where it was."""

import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tqdm import tqdm

from cellwright import Cellwright, NotFoundError
from cellwright.cli.failure import CommandError
from cellwright.cli.scrape import SUFFIXES, bytes_of
from cellwright.cli.terminal import printable
from cellwright_wire.crawls import Crawl, CrawledPage

_STATE, _INDEX = ".crawl.json", "pages.jsonl"


def crawl(*, urls: list[str], out: str | None, format: list[str] | None, ignore_robots: bool, **given: Any) -> int:
    options: dict[str, Any] = given | {"formats": format, "obey_robots": not ignore_robots}
    folder = _Folder(Path(out), {"urls": urls, **options}) if out else None
    with Cellwright() as client:
        started = (folder and folder.unfinished(client)) or client.crawls.create(urls, **options)
        done = folder.begin(started) if folder else 0
        try:
            with tqdm(initial=done, unit="page", disable=None) as bar:
                for page in client.crawls.pages(started.id, after=done, follow=True):
                    if folder:
                        folder.add(page)
                    else:
                        print(page.url if given["links_only"] else page.model_dump_json(exclude_none=True), flush=True)
                    if page.error:
                        bar.write(
                            printable(f"{page.requested_url}: {page.error.code}: {page.error.message}"), sys.stderr
                        )
                    if bar.update() and not bar.disable:
                        now = client.crawls.get(started.id)
                        bar.total = min(now.max_pages, now.pages_succeeded + now.pages_failed + now.pages_queued)
        except (KeyboardInterrupt, BrokenPipeError):
            if folder:
                print(f"Crawl {started.id} goes on. Run the same command to resume.", file=sys.stderr)
            else:
                client.crawls.cancel(started.id)
            raise
        ended = client.crawls.get(started.id)
    if folder:
        folder.finish()
    if ended.error:
        raise CommandError(f"Crawl {ended.id} failed, {ended.error.code}: {ended.error.message}")
    more = "" if ended.complete else " It stopped at --max-pages, and the site has more."
    print(f"{ended.pages_succeeded:,} pages, {ended.pages_failed:,} failed.{more}", file=sys.stderr)
    return 0


class _Folder:
    """A page counts as saved once its line is in the index."""

    def __init__(self, path: Path, request: dict[str, Any]) -> None:
        self._path, self._request = path, request
        self._names: set[str] = set()
        self._resumes = False

    def unfinished(self, client: Cellwright) -> Crawl | None:
        if not (self._path / _STATE).exists():
            return None
        state = json.loads((self._path / _STATE).read_text())
        if state["request"] != self._request:
            raise CommandError(
                f"{self._path} has an unfinished crawl with other options. Repeat them, or delete {_STATE}."
            )
        try:
            found = client.crawls.get(state["id"])
        except NotFoundError:
            return None
        self._resumes = True
        return found

    def begin(self, started: Crawl) -> int:
        """Returns how many of its pages are here already."""
        self._path.mkdir(parents=True, exist_ok=True)
        index = self._path / _INDEX
        saved = index.read_bytes() if self._resumes and index.exists() else b""
        lines = saved[: saved.rfind(b"\n") + 1].splitlines(keepends=True)
        with index.open("ab") as file:
            file.truncate(sum(map(len, lines)))
        self._names = {name.lower() for line in lines for name in json.loads(line)["files"]}
        (self._path / _STATE).write_text(json.dumps({"id": started.id, "request": self._request}))
        return len(lines)

    def add(self, page: CrawledPage) -> None:
        files = []
        for form, suffix in SUFFIXES.items():
            if getattr(page, form) is not None and not page.error and not self._request["links_only"]:
                files.append(name := self._name(page, suffix))
                (self._path / name).parent.mkdir(parents=True, exist_ok=True)
                (self._path / name).write_bytes(bytes_of(page, form))
        record = page.model_dump(exclude=set[str](SUFFIXES) - {"links"}, exclude_none=True) | {"files": files}
        with (self._path / _INDEX).open("a", encoding="utf-8") as index:
            index.write(json.dumps(record, ensure_ascii=False) + "\n")

    def finish(self) -> None:
        (self._path / _STATE).unlink()

    def _name(self, page: CrawledPage, suffix: str) -> str:
        """After its address. A folder's name has no dot, so that it cannot be a file's too."""
        parts = urlsplit(page.url)
        *folders, last = [parts.netloc.rpartition("@")[2], *unquote(parts.path or "/").split("/")[1:][-12:]]
        stem = re.sub(r"\.html?$", "", last) or "index"
        stem = re.sub(r"[^\w.-]+", "-", f"{stem}-{parts.query}{parts.fragment}")[:60].strip("-.") or "page"
        stem = "/".join([*(re.sub(r"[^\w-]+", "-", folder)[:60] or "-" for folder in folders), stem])
        while (name := f"{stem}.{suffix}").lower() in self._names:
            stem += f"-{page.position}"
        self._names.add(name.lower())
        return name
