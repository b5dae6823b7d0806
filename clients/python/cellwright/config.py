"""Where a client finds its server: its arguments, then the environment, then what `cellwright up` saved."""

import json
import os
import re

from cellwright.folders import config_folder
from cellwright_wire.errors import INVALID_REQUEST, UNAUTHORIZED
from cellwright_wire.hosts import normalize_url

DEFAULT_URL = "http://127.0.0.1:8700"


class Config:
    def __init__(self, url: str, api_key: str) -> None:
        self.url = url
        self.api_key = api_key


class Local(Config):
    """The server that `cellwright up` last ran for this user."""

    def __init__(self, url: str, api_key: str, data_dir: str) -> None:
        super().__init__(url, api_key)
        self.data_dir = data_dir

    def is_at(self, url: str) -> bool:
        """Its keys go to it, and to no other server."""
        return url.replace("//localhost:", "//127.0.0.1:") == self.url


def config_path() -> str:
    return os.path.join(config_folder(), "client.json")


def load_local() -> Local | None:
    if not os.path.exists(config_path()):
        return None
    with open(config_path(), "rb") as file:
        saved = json.load(file)
    return Local(saved["url"], saved["api_key"], saved["data_dir"])


def given_url(url: str | None = None) -> str:
    """The server's own address, also from a bare host or from that of its API, MCP endpoint or console."""
    if not (url := (url or os.environ.get("CELLWRIGHT_URL", "")).strip()):
        return ""
    try:
        url = normalize_url(url)
    except ValueError:
        raise INVALID_REQUEST(f"The server's URL is not one such as {DEFAULT_URL}. Check CELLWRIGHT_URL.") from None
    return re.sub(r"(?<!/)/(v1|mcp|console(/.*)?)$", "", url.rstrip("/"))


def load_config(url: str | None = None, api_key: str | None = None) -> Config:
    url = given_url(url)
    api_key = (api_key or os.environ.get("CELLWRIGHT_API_KEY", "")).strip()
    if not (url and api_key) and (local := load_local()):
        url = url or local.url
        api_key = api_key or (local.api_key if local.is_at(url) else "")
    if not api_key and url:
        raise UNAUTHORIZED(f"There is no API key for {url}. Set CELLWRIGHT_API_KEY.")
    if not api_key:
        raise UNAUTHORIZED("There is no API key. Run `cellwright up`, or set CELLWRIGHT_URL and CELLWRIGHT_API_KEY.")
    if re.search(r"[^!-~]", api_key):
        raise UNAUTHORIZED("The API key holds a character that no key has. Copy it again.")
    return Config(url or DEFAULT_URL, api_key)
