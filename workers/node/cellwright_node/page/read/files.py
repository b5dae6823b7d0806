"""What is not a web page: PDFs, text files, sitemaps and the bodies of responses."""

import asyncio
import base64
import codecs
import json
import re
from contextlib import suppress

import orjson

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.frames import bundle
from cellwright_node.page.model.network import Network, Response
from cellwright_node.page.model.tabs import Tabs
from cellwright_protocol.states import MARK
from cellwright_wire.bodies import MAX_BODY_BYTES, UNSUPPORTED_CONTENT, BodyQuery, ResponseBody
from cellwright_wire.errors import NOT_FOUND

_TEXT_TYPE = re.compile(r"^text/|json|(?<=[/+])xml$|javascript|yaml|toml|csv|sql|x-sh$|x-tex|x-www-form|ms-excel")
_UNKNOWN_TYPE = re.compile(r"^$|octet-stream|download|unknown")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1a]")
_ISSUED_TOKEN = re.compile(r'("(?:(?:access|refresh|id|auth|session)[_-]?token|token|jwt)"\s*:\s*")[^"]{16,}', re.I)
_SHORTEST_TOKEN = 8


def may_be_readable(content_type: str) -> bool:
    return "pdf" in content_type or bool(_TEXT_TYPE.search(content_type) or _UNKNOWN_TYPE.search(content_type))


def is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n\0").startswith(b"%PDF-")


def as_text(data: bytes, content_type: str, charset: str) -> str | None:
    """None if it is not text. With no mark and no charset it is UTF-8, or else what a browser falls back on."""
    marked = ["utf-16"] * data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    marked += ["utf-8-sig"] * data.startswith(codecs.BOM_UTF8)
    for encoding in (*marked, charset or "utf-8", *["cp1252"] * bool(_TEXT_TYPE.search(content_type))):
        with suppress(LookupError, ValueError):
            return None if _CONTROLS.search(text := data.decode(encoding)) else text
    return None


async def read_pdf(tabs: Tabs, data: bytes) -> tuple[str, str]:
    """Its title and its text. The browser's sandbox parses it, and this process only passes it on."""
    call = f"{bundle('pdf')}.read('{base64.b64encode(data).decode()}')"
    async with tabs.helpers.open() as page:
        reply = await page.send("Runtime.evaluate", {"expression": call, "awaitPromise": True})
    read = json.loads(reply["result"].get("value") or '{"problem": "it could not be parsed"}')
    if problem := read.get("problem") or (not read["text"] and "it has no text, as a scan has none"):
        raise UNSUPPORTED_CONTENT(f"This PDF cannot be read: {problem}. Ask for the format pdf to get the file.")
    return str(read["title"]), str(read["text"])


async def kept_body(response: Response) -> bytes | None:
    """What the browser still has of it. Text comes back in UTF-8."""
    try:
        reply = await response.session.send("Network.getResponseBody", {"requestId": response.request_id})
    except CdpError:
        return None
    if reply["base64Encoded"]:
        return base64.b64decode(reply["body"])
    return codecs.BOM_UTF8 + str(reply["body"]).encode(errors="replace")


async def response_body(tabs: Tabs, network: Network, request_id: int, query: BodyQuery) -> ResponseBody:
    """Without the vault's values, typed passwords, cookies and tokens. It is redacted whole, and only then cut."""
    if (response := network.responses.get(request_id)) is None:
        raise NOT_FOUND(f"Request {request_id} is not in the network log, or has had no response.")
    if (data := await kept_body(response)) is None:
        raise NOT_FOUND(
            f"The browser has no body for request {request_id}. It keeps the latest ones that have arrived whole, "
            f"of up to {MAX_BODY_BYTES // 2**20} MiB each, until their page is left."
        )
    if is_pdf(data) or (text := as_text(data, response.content_type, response.charset)) is None:
        raise UNSUPPORTED_CONTENT(f"This response is {response.content_type}, and only text can be redacted.")
    tab = await tabs.current()
    cookies = (await tab.session.send("Network.getCookies", {"urls": [response.url, tab.url]}))["cookies"]
    tokens = {*network.tokens, *(cookie["value"] for cookie in cookies)}
    text = await asyncio.to_thread(_without_tokens, tabs.passwords.text(tabs.redactor.text(text)), tokens)
    end = query.offset + query.max_chars
    return ResponseBody(
        url=tabs.passwords.text(response.url),
        status=response.status,
        content_type=response.content_type,
        body=text[query.offset : end],
        next_offset=end if end < len(text) else None,
    )


def _without_tokens(text: str, tokens: set[str]) -> str:
    """A cookie such as `theme=midnight` is no secret, and hiding its value would spoil the data."""
    for token in sorted(tokens, key=len, reverse=True):
        if len(token) >= _SHORTEST_TOKEN and not re.fullmatch("[A-Za-z][a-z]{0,14}", token):
            escaped = orjson.dumps(token).decode()[1:-1]
            for form in (token, escaped, escaped.replace("/", "\\/")):
                text = text.replace(form, MARK)
    return _ISSUED_TOKEN.sub(rf"\g<1>{MARK}", text)
