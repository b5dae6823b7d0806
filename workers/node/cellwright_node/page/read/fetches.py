"""A file's bytes, asked for as the session's pages would ask, and never shown.

`Network.loadNetworkResource` would be shorter, but it ignores the session's user agent and language.
"""

import asyncio
import base64
from contextlib import suppress
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.results import NAVIGATION_FAILED

MAX_FILE_BYTES = 50 * 2**20
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Fetched:
    status: int
    retry_after: str
    data: bytes


async def fetch(tabs: Tabs, url: str) -> Fetched:
    """A helper page sets out for the address, and the answer is taken before it gets there."""
    async with tabs.helpers.open() as page:
        answers: asyncio.Queue[Params | None] = asyncio.Queue()
        page.on("Fetch.requestPaused", answers.put_nowait)
        await page.post_all(tabs.emulation.commands("page"))
        await page.send("Fetch.enable", {"patterns": [{"requestStage": "Response"}]})
        navigation = await page.post("Page.navigate", {"url": url})
        navigation.add_done_callback(lambda _: answers.put_nowait(None))
        while answer := await answers.get():
            request, status = {"requestId": answer["requestId"]}, answer.get("responseStatusCode")
            headers = {header["name"].lower(): header["value"] for header in answer.get("responseHeaders", ())}
            if not status or (status in _REDIRECTS and "location" in headers):
                await page.post("Fetch.continueRequest", request)
                continue
            try:
                return Fetched(status, headers.get("retry-after", "")[:200], await _body(page, request, url))
            finally:
                with suppress(CdpError):
                    await page.post("Fetch.failRequest", request | {"errorReason": "Aborted"})
        raise NAVIGATION_FAILED(f"{url} did not load: {navigation.result().get('errorText', 'no answer')}.")


async def _body(page: CdpSession, request: Params, url: str) -> bytes:
    stream, data = (await page.send("Fetch.takeResponseBodyAsStream", request))["stream"], bytearray()
    while True:
        chunk = await page.send("IO.read", {"handle": stream, "size": 2**20})
        text = chunk["data"]
        data += base64.b64decode(text) if chunk.get("base64Encoded") else text.encode(errors="replace")
        if len(data) > MAX_FILE_BYTES:
            raise too_large(url)
        if chunk["eof"]:
            return bytes(data)


def too_large(url: str) -> Exception:
    return TOO_LARGE(f"{url} has over {MAX_FILE_BYTES // 2**20} MiB. Download it in a session.")
