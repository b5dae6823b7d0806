"""One request to the API by the standard library, which loads in a fraction of the time that the SDK's client takes."""

from __future__ import annotations

import http.client
import json
import os
import time
from urllib.parse import urlencode, urlsplit

from cellwright.config import Config, load_config
from cellwright.errors import UnreachableError, unexpected_reply
from cellwright.retries import CONNECT_TIMEOUT_S, DEFAULT_RETRY_S, REPLY_TIMEOUT_S, Retries, repeatable
from cellwright_wire.errors import error_from_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


class _Fields(dict):  # type: ignore[type-arg]
    """A JSON object that is read as its model would be, so that one renderer serves both."""

    __getattr__ = dict.get


def request(
    method: str, path: str, body: object = None, query: Mapping[str, object] | None = None, *, expect: str
) -> tuple[str, Any]:
    """The reply, as text and as its fields, of which `expect` must be one."""
    config = load_config()
    given = {name: value for name, value in (query or {}).items() if value is not None}
    address = f"{path}?{urlencode(given)}" if given else path
    text = _send(config, method, address, None if body is None else json.dumps(body).encode()).decode(errors="replace")
    try:
        fields = json.loads(text, object_hook=_Fields)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or expect not in fields:
        raise unexpected_reply(config.url)
    return text, fields


def _send(config: Config, method: str, address: str, body: bytes | None) -> bytes:
    headers = {"Content-Type": "application/json", **repeatable(method)}
    retries, reached = Retries(DEFAULT_RETRY_S), False
    while not any(os.environ.get(name) for name in os.environ if name.lower() in _PROXY_VARIABLES):
        try:
            response, reply = _exchange(config, method, address, body, headers)
        except (OSError, http.client.HTTPException) as cause:
            time.sleep(retries.wait_after(UnreachableError(config.url, cause), ever_reached=reached))
            continue
        if response.status < 300:
            return reply
        if response.status < 400:
            break
        error, reached = error_from_reply(response.status, reply, response.getheader("Retry-After")), True
        time.sleep(retries.wait_after(error, ever_reached=True))
    # Proxies and redirects are left to the SDK's client.
    from cellwright import Cellwright

    return Cellwright().transport.send(method, address, content=body, headers=headers).content


def _exchange(
    config: Config, method: str, address: str, body: bytes | None, headers: dict[str, str]
) -> tuple[http.client.HTTPResponse, bytes]:
    server = urlsplit(config.url)
    host = server.netloc.rpartition("@")[2]
    connection = http.client.HTTPConnection(host, timeout=CONNECT_TIMEOUT_S)
    if server.scheme == "https":
        import ssl

        import truststore  # The system's certificates, as the SDK's client has them.

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        connection = http.client.HTTPSConnection(host, timeout=CONNECT_TIMEOUT_S, context=context)
    try:
        connection.connect()
        connection.sock.settimeout(REPLY_TIMEOUT_S)
        connection.request(
            method, server.path + address, body, {"Authorization": f"Bearer {config.api_key}", **headers}
        )
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()
