"""`cellwright cell`: the image that sealed cells run."""

import os
import sys

import docker
from cyclopts import App
from docker.errors import DockerException

from cellwright.cli.failure import CommandError
from cellwright_cli.apparmor import install_profile
from cellwright_node.browsers.runtimes.apparmor import CELL_PROFILE, is_enabled
from cellwright_node.browsers.runtimes.contract import CELL_FILES
from cellwright_node.browsers.runtimes.settings import DEFAULT_CELL_IMAGE

app = App(name="cell", help="Build the image that Docker cells run, and load their AppArmor profile.")


def cell_image_exists() -> bool:
    try:
        docker.from_env(version="auto", timeout=5).images.get(os.getenv("CELLWRIGHT_CELL_IMAGE") or DEFAULT_CELL_IMAGE)
    except (DockerException, OSError):
        return False
    return True


@app.command
def build(
    *, base: str | None = None, tag: str = DEFAULT_CELL_IMAGE, network: str | None = None, fresh: bool = False
) -> None:
    """Build the cell image, and print its digest.

    Parameters
    ----------
    base
        A Debian image to build on. Default: debian:bookworm-slim.
    tag
        The name to give the image.
    network
        Docker's network for the build, such as host.
    fresh
        Ignore Docker's cache, to pick up a newer Chromium.
    """
    try:
        client = docker.from_env(version="auto")
        progress = client.api.build(
            str(CELL_FILES),
            tag=tag,
            buildargs={"BASE": base} if base else {},
            network_mode=network,
            nocache=fresh,
            forcerm=True,
            rm=True,
            decode=True,
        )
        for event in progress:
            if "error" in event:
                raise CommandError(f"The build failed: {event['error']}")
            print(event.get("stream", ""), end="", file=sys.stderr)
        print(client.images.get(tag).id)
    except DockerException as error:
        raise CommandError(f"Docker is not usable by this user: {error}") from None


@app.command
def apparmor() -> None:
    """Load the AppArmor profile that confines cells, now and at every boot. `setup` does this too."""
    if not is_enabled():
        print("This host has no AppArmor, so there is nothing to load.")
        return
    install_profile(CELL_PROFILE)
    print(f"The profile {CELL_PROFILE} is enforced.")
