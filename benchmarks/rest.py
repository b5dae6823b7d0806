"""The REST API with no SDK."""

import json
import secrets
import time
from http.client import HTTPConnection
from typing import Any

_KEPT_OPEN_S = 20


class PlainRest:
    """The thinnest HTTP client there is, so that the time is the service's own."""

    def __init__(self, url: str, key: str) -> None:
        self._connection = HTTPConnection(url.removeprefix("http://"))
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._used_at = 0.0

    def post(self, path: str, body: object) -> Any:
        headers = self._headers | {"Idempotency-Key": secrets.token_hex(16)}
        return self._send("POST", path, json.dumps(body).encode(), headers)

    def get(self, path: str) -> Any:
        return self._send("GET", path, None, self._headers)

    def _send(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> Any:
        if time.monotonic() - self._used_at > _KEPT_OPEN_S:  # The server may have closed it. The request reopens it.
            self._connection.close()
        self._used_at = time.monotonic()
        self._connection.request(method, path, body, headers)
        response = self._connection.getresponse()
        reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def close(self) -> None:
        self._connection.close()
