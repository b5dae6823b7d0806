"""Keeps a run's sensitive parameters out of what it stores."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from cellwright_protocol.states import MARK


def hider(secrets: Iterable[str]) -> Callable[[Any], Any]:
    """A function of any JSON value, that gives it back without the secrets, however a URL or a message spells them."""
    spellings = {
        spelling
        for secret in secrets
        if secret.strip()
        for spelling in (secret, quote(secret, ""), quote_plus(secret), json.dumps(secret)[1:-1], repr(secret)[1:-1])
    }
    pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {hide(name): hide(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [hide(inner) for inner in value]
        return pattern.sub(MARK, value) if spellings and isinstance(value, str) else value

    return hide
