"""Writes the SDK's synchronous package from its asynchronous one, which is the only source."""

import re
from pathlib import Path

SDK = Path(__file__).resolve().parent.parent / "clients" / "python" / "cellwright"
HEADER = "# Generated from ../_async by scripts/generate_sync_sdk.py. Do not edit.\n"
REWRITES = [
    (r"\basync (def|with|for)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\bAsync([A-Z])", r"\1"),
    (r"\basync(contextmanager)\b", r"\1"),
    (r"\b(_?)async(_api|_io|\.)", r"\1sync\2"),
    (r"\basync_playwright\b", "sync_playwright"),
    (r"__a(enter|exit|iter|next)__", r"__\1__"),
    (r"\.a(close|read|iter_\w+)\(", r".\1("),
]


def main() -> None:
    target = SDK / "_sync"
    target.mkdir(exist_ok=True)
    sources = {path.name: path.read_text() for path in (SDK / "_async").glob("*.py")}
    for stale in target.glob("*.py"):
        if stale.name not in sources:
            stale.unlink()
    for name, text in sources.items():
        for pattern, replacement in REWRITES:
            text = re.sub(pattern, replacement, text)
        (target / name).write_text(HEADER + text)


if __name__ == "__main__":
    main()
