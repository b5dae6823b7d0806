"""Prints a Markdown table of medians, p95 and ratios. Run it on an otherwise idle machine."""

import argparse
import os
import platform

import psutil

from benchmarks import (
    cpu,
    crawls,
    features,
    interfaces,
    live,
    neighbours,
    pages,
    routing,
    scale,
    sessions,
    sleep,
    tasks,
)
from benchmarks.arena import Arena
from benchmarks.timing import HEADER

GROUPS = {
    group.__name__: group
    for group in (
        routing.routing,  # First: it needs this thread before Playwright runs its own event loop on it.
        tasks.tasks,
        sessions.lifecycle,
        sessions.create,
        pages.click,
        pages.snapshots,
        sessions.round_trip,
        sessions.sustained,
        cpu.cpu,
        sessions.memory,
        pages.tool_list,
        live.input_to_frame,
        sessions.cold,
        sessions.bursts,
        sleep.wake,
        sleep.sleepers,
        scale.command_line,
        interfaces.interfaces,
        interfaces.console,
        scale.large_pages,
        scale.large_data,
        scale.many,
        features.actions,
        features.reading,
        features.routines,
        features.long_sleeps,
        neighbours.neighbours,
        scale.long_lists,
        crawls.crawl_rate,
        crawls.crawl_memory,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"Default: all of {', '.join(GROUPS)}")
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")

    memory_gb = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores, {memory_gb:.0f} GB, {platform.machine()}, Python {platform.python_version()}\n")
    print(HEADER)
    with Arena(arguments.rounds) as arena:
        for name in arguments.groups or GROUPS:
            for row in GROUPS[name](arena):
                print("\n".join(row.lines()), flush=True)


if __name__ == "__main__":
    main()
