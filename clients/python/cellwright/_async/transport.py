"""Requests with retries. Every POST carries an Idempotency-Key, so that repeating it is safe."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from cellwright._async_io import sleep
from cellwright.config import Config
from cellwright.errors import UnreachableError, unexpected_reply
from cellwright.retries import CONNECT_TIMEOUT_S, REPLY_TIMEOUT_S, Retries, repeatable
from cellwright_wire.base import Listing
from cellwright_wire.errors import CellwrightError, error_from_reply
from cellwright_wire.problems import invalid_request

M = TypeVar("M", bound=BaseModel)


def build(model: type[M], fields: Mapping[str, Any]) -> M:
    """A request from keyword arguments. A mistake raises what the server would have answered."""
    try:
        return model.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise invalid_request(error) from None


def as_json(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_none=True)


class AsyncTransport:
    def __init__(self, config: Config, retry_s: float, transport: httpx2.AsyncBaseTransport | None = None) -> None:
        self.url = config.url
        self._retry_s = retry_s
        self._reached = False
        self._http = httpx2.AsyncClient(
            base_url=config.url,
            headers={"Authorization": f"Bearer {config.api_key}"},
            timeout=httpx2.Timeout(REPLY_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
            follow_redirects=True,
            transport=transport,
        )

    async def send(self, method: str, path: str, *, stream: bool = False, **options: Any) -> httpx2.Response:
        """`options` are httpx2's. A full or absent service is tried again, for up to `retry_s` in all."""
        options["headers"] = repeatable(method) | options.get("headers", {})
        if "params" in options:
            options["params"] = {name: value for name, value in options["params"].items() if value is not None}
        retries = Retries(self._retry_s)
        while True:
            error: CellwrightError
            try:
                response = await self._http.send(self._http.build_request(method, path, **options), stream=stream)
                self._reached = True
                if response.status_code < 400:
                    return response
                body = await response.aread()
                error = error_from_reply(response.status_code, body, response.headers.get("Retry-After"))
            except httpx2.TransportError as cause:
                error = UnreachableError(self.url, cause)
            await sleep(retries.wait_after(error, ever_reached=self._reached))

    async def call(self, reply: type[M], method: str, path: str, **options: Any) -> M:
        response = await self.send(method, path, **options)
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as cause:
            raise unexpected_reply(self.url) from cause

    @asynccontextmanager
    async def stream(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx2.Response]:
        response = await self.send(method, path, stream=True, **options)
        try:
            yield response
        except httpx2.TransportError as cause:
            raise UnreachableError(self.url, cause) from cause
        finally:
            await response.aclose()

    async def pages(self, item: type[M], path: str, params: Mapping[str, Any] | None = None) -> AsyncIterator[M]:
        """Every item of a list, fetched a page at a time."""
        cursor = None
        while True:
            listing: type[Listing[M]] = Listing[item]  # type: ignore[valid-type]
            page = await self.call(listing, "GET", path, params={"limit": 200, **(params or {}), "cursor": cursor})
            for entry in page.data:
                yield entry
            if not (cursor := page.next_cursor):
                return

    async def close(self) -> None:
        await self._http.aclose()
