"""Reads a part's settings from the variables that `up` would give it."""

import os
from collections.abc import Mapping
from typing import TypeVar

from pydantic_settings import BaseSettings

S = TypeVar("S", bound=BaseSettings)


def settings_from(model: type[S], environment: Mapping[str, str]) -> S:
    """The variables stay set, since some domains read their own settings when they are first used."""
    os.environ.update(environment)
    return model()
