"""The REST API with no SDK."""

import json
import secrets
from http.client import HTTPConnection
from typing import Any


class PlainRest:
    """The thinnest HTTP client there is, so that the time is the service's own."""

    def __init__(self, url: str, key: str) -> None:
        self._connection = HTTPConnection(url.removeprefix("http://"))
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def post(self, path: str, body: object) -> Any:
        headers = self._headers | {"Idempotency-Key": secrets.token_hex(16)}
        self._connection.request("POST", path, json.dumps(body).encode(), headers)
        return self._reply()

    def get(self, path: str) -> Any:
        self._connection.request("GET", path, headers=self._headers)
        return self._reply()

    def _reply(self) -> Any:
        response = self._connection.getresponse()
        reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def close(self) -> None:
        self._connection.close()
