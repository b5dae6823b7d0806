"""Steel's scrape, screenshot and PDF. It answers with a URL where we would give bytes, so they are kept for a while."""

import asyncio
import base64
import time
from datetime import timedelta
from typing import Literal

from litestar import get, post
from litestar.params import FromPath, FromQuery, JSONBody
from litestar.response import Stream
from pydantic import Field, JsonValue

from cellwright_api.routes.vendors.common import Json, VendorRequest, refuse, validated
from cellwright_api.web.access import PUBLIC, AnyRequest, TheCaller, ThePlane, needs, origin_of, plane_of
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.removal import REMOVE_PREFIX
from cellwright_core.infra.tasks.repository import add_task
from cellwright_core.workflows.sessions.scrape import scrape
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import new_id
from cellwright_wire.reading import Extracted
from cellwright_wire.scopes import Scope
from cellwright_wire.scraping import MAX_SCRAPE_MS, ScrapeOptions

_KEPT = timedelta(hours=1)
_TYPES = {"png": "image/png", "pdf": "application/pdf"}
_WRITE = needs(Scope.SESSIONS_WRITE)


class Capture(VendorRequest):
    url: str
    delay: float = Field(0, ge=0, le=MAX_SCRAPE_MS - DEFAULT_TIMEOUT_MS)
    full_page: bool = False
    use_proxy: bool = False
    project_id: str | None = None
    region: JsonValue = None


class Scrape(Capture):
    format: list[Literal["html", "readability", "cleaned_html", "markdown"]] = ["html"]
    screenshot: bool = False
    pdf: bool = False


@post("/scrape", status_code=200, opt=_WRITE)
async def scrape_page(request: AnyRequest, caller: TheCaller, data: JSONBody[Scrape]) -> Json:
    wanted = {"html": "html" in data.format, "markdown": "markdown" in data.format}
    wanted |= {"links": True, "screenshot": data.screenshot, "pdf": data.pdf}
    page = await _read(request, caller, data, [name for name, asked in wanted.items() if asked])
    content: Json = {"html": page.html, "markdown": page.markdown}
    if {"cleaned_html", "readability"} & set(data.format):
        main = await _read(request, caller, data, ["html", "text"], main_content=True)
        article = {"title": main.title, "excerpt": main.description, "content": main.html, "textContent": main.text}
        content |= {
            name: value
            for name, value in (("cleaned_html", main.html), ("readability", article))
            if name in data.format
        }
    about = {"title": page.title, "description": page.description, "urlSource": page.url, "timestamp": now()}
    return {
        "content": content,
        "links": [link.model_dump() for link in page.links or []],
        "metadata": {"statusCode": page.status or 200, **about},
        "screenshot": page.screenshot and await _keep(request, caller, page.screenshot, "png"),
        "pdf": page.pdf and await _keep(request, caller, page.pdf, "pdf"),
    }


@post("/screenshot", status_code=200, opt=_WRITE)
async def take_screenshot(request: AnyRequest, caller: TheCaller, data: JSONBody[Capture]) -> Json:
    return await _keep(request, caller, (await _read(request, caller, data, ["screenshot"])).screenshot or "", "png")


@post("/pdf", status_code=200, opt=_WRITE)
async def print_pdf(request: AnyRequest, caller: TheCaller, data: JSONBody[Capture]) -> Json:
    return await _keep(request, caller, (await _read(request, caller, data, ["pdf"])).pdf or "", "pdf")


@get("/captures/{name:str}", opt=PUBLIC)
async def get_capture(plane: ThePlane, name: FromPath[str], ticket: FromQuery[str] = "") -> Stream:
    claims = plane.signer.verify(f"capture {name}", ticket)
    if claims is None or claims["expires"] < time.time():
        raise NOT_FOUND("This link is not valid, or is more than an hour old.")
    caller = await load_caller(plane.db, plane.directory, claims["key_id"])
    caller.require_in_force()
    capture_id, _, kind = name.partition(".")
    chunks = plane.storage.stream(f"{_prefix(caller, capture_id)}/file", 0, claims["size"])
    headers = {"Content-Length": str(claims["size"]), "X-Content-Type-Options": "nosniff"}
    return Stream(chunks, media_type=_TYPES[kind], headers=headers)


async def _read(
    request: AnyRequest, caller: Caller, asked: Capture, formats: list[str], *, main_content: bool = False
) -> Extracted:
    refuse({"managed proxies": asked.use_proxy})
    timing = {"wait": int(asked.delay) or None, "timeout_ms": DEFAULT_TIMEOUT_MS + int(asked.delay)}
    options = validated(
        ScrapeOptions, url=asked.url, formats=formats, full_page=asked.full_page, main_content=main_content, **timing
    )
    return Extracted.model_validate_json(await scrape(plane_of(request), caller, options))


async def _keep(request: AnyRequest, caller: Caller, encoded: str, kind: str) -> Json:
    plane, capture_id, until = plane_of(request), new_id("cap"), now() + _KEPT
    data = await asyncio.to_thread(base64.b64decode, encoded)
    await plane.db.write_unsynced(add_task, REMOVE_PREFIX, _prefix(caller, capture_id), not_before=until)
    await plane.storage.put_bytes(f"{_prefix(caller, capture_id)}/file", data)
    name, claims = f"{capture_id}.{kind}", {"key_id": caller.key_id, "size": len(data), "expires": until.timestamp()}
    ticket = plane.signer.sign(f"capture {name}", claims)
    return {"url": f"{origin_of(request)}/compat/steel/v1/captures/{name}?ticket={ticket}"}


def _prefix(caller: Caller, capture_id: str) -> str:
    return f"{caller.workspace_id}/captures/{capture_id}"


HANDLERS = [scrape_page, take_screenshot, print_pdf, get_capture]
