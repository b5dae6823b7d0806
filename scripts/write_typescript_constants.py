"""Writes what the TypeScript clients share with the Python models. Run it after changing one of those."""

import json
from pathlib import Path

from cellwright_wire.actions import ACTION_MODELS
from cellwright_wire.errors import ERROR_CLASSES
from cellwright_wire.refs import REF_PATTERN

# It is committed, so that the console can be built before any Python package is installed.
PATH = Path(__file__).parents[1] / "clients" / "typescript" / "src" / "constants.ts"


def source() -> str:
    constants = {
        "ERROR_NAMES": {status: error.__name__ for status, error in ERROR_CLASSES.items()},
        "REF_PATTERN": REF_PATTERN,
        "ACTION_DETAILS": {kind: model.details for kind, model in ACTION_MODELS.items() if model.details},
    }
    lines = [
        f"// prettier-ignore\nexport const {name} = {json.dumps(value)} as const;" for name, value in constants.items()
    ]
    return "\n".join(["// Written by scripts/write_typescript_constants.py.", *lines, ""])


if __name__ == "__main__":
    PATH.write_text(source())
