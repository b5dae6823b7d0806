"""Where a client finds its server: its arguments, then the environment, then what `cellwright up` saved."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from cellwright_wire.disk import write_private
from cellwright_wire.errors import UNAUTHORIZED

DEFAULT_URL = "http://127.0.0.1:8700"


@dataclass(frozen=True)
class Config:
    url: str
    api_key: str = field(repr=False)


def config_path() -> Path:
    return platformdirs.user_config_path("cellwright") / "client.json"


def save_config(config: Config) -> None:
    write_private(config_path(), json.dumps({"url": config.url, "api_key": config.api_key}).encode())


def load_config(url: str | None = None, api_key: str | None = None) -> Config:
    url = (url or os.environ.get("CELLWRIGHT_URL", "")).strip().rstrip("/")
    api_key = (api_key or os.environ.get("CELLWRIGHT_API_KEY", "")).strip()
    if not (url and api_key) and config_path().exists():
        saved = json.loads(config_path().read_bytes())
        url = url or saved["url"]
        # The saved key goes to the saved server, and to no other.
        if url.replace("//localhost:", "//127.0.0.1:") == saved["url"]:
            api_key = api_key or saved["api_key"]
    if not api_key:
        raise UNAUTHORIZED("There is no API key. Run `cellwright up`, or set CELLWRIGHT_URL and CELLWRIGHT_API_KEY.")
    return Config(url or DEFAULT_URL, api_key)
