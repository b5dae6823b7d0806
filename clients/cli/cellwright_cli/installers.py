"""Runs the programs that change this machine, and shows each command first."""

import os
import shlex
import subprocess
import sys

from cellwright.cli.failure import CommandError


def apt_install(*packages: str) -> None:
    run_as_root(
        "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends", *packages
    )


def run_as_root(*command: str) -> None:
    run(*(() if os.geteuid() == 0 else ("sudo",)), *command)


def run(*command: str) -> None:
    print(f"+ {shlex.join(command)}", file=sys.stderr)
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise CommandError(f"{shlex.join(command)} failed: {error}") from None
