"""Writes the SDK's synchronous package from its asynchronous one, which is the only source."""

import re
import shutil
from pathlib import Path

import unasync

SDK = Path(__file__).resolve().parent / "cellwright"
# Besides these, unasync drops `async` and `await`, and knows the standard library's names.
NAMES = {
    "_async": "_sync",
    "_async_io": "_sync_io",
    "async_api": "sync_api",
    "async_playwright": "sync_playwright",
    "asynccontextmanager": "contextmanager",
    **{f"a{name}": name for name in ("close", "read", "iter_bytes", "iter_lines")},
}


def main() -> None:
    sources = sorted((SDK / "_async").glob("*.py"))
    # By itself unasync would call the twin of `AsyncSession` `SyncSession`, and ours is plain `Session`.
    classes = {name for source in sources for name in re.findall(r"\bAsync[A-Z]\w*", source.read_text("utf-8"))}
    names = NAMES | {name: name.removeprefix("Async") for name in classes}
    shutil.rmtree(SDK / "_sync", ignore_errors=True)
    unasync.unasync_files([*map(str, sources)], [unasync.Rule(str(SDK / "_async"), str(SDK / "_sync"), names)])


if __name__ == "__main__":
    main()
