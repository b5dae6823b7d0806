"""Chooses the runtime for `cellwright up`, and says what it protects."""

import sys
from typing import Literal

import uvloop

from cellwright_cli.cell import cell_image_exists
from cellwright_node.browsers.runtimes.base import RuntimeUnusableError
from cellwright_node.browsers.runtimes.probe import probe_host
from cellwright_node.browsers.runtimes.settings import RuntimeSettings

RuntimeName = Literal["process", "docker"]


def local_settings(*, headful: bool = False, unsealed: bool = False) -> RuntimeSettings:
    settings = RuntimeSettings()
    settings.headful |= headful
    settings.unsealed |= unsealed
    # This is one person's own machine, where a cell without AppArmor is still far safer than no cell.
    if "allow_no_apparmor" not in settings.model_fields_set:
        settings.allow_no_apparmor = True
    return settings


def default_runtime(settings: RuntimeSettings) -> RuntimeName:
    """Docker only if a page really loads in one of its cells."""
    if settings.headful or settings.unsealed or not cell_image_exists():
        return "process"
    try:
        uvloop.run(probe_host("hosted", settings))
    except RuntimeUnusableError as error:
        print(f"Using the process runtime, since Docker cells do not work here. {error}", file=sys.stderr)
        return "process"
    return "docker"


def unsealed_notice(settings: RuntimeSettings, *, trust_cdp: bool) -> str:
    cdp = (
        "With --trust-cdp, any key that has raw CDP can read them, the root key included."
        if trust_cdp
        else "Raw CDP is off. --trust-cdp turns it on, for keys that you would give a shell here."
    )
    return f"Browsers are not sealed ({settings.why_unsealed}), so they can reach this machine's files. {cdp}"
