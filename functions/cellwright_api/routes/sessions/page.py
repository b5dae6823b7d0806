"""Acting on a page and reading it. The node's reply is passed on as it came."""

from typing import cast

from litestar import MediaType, Response, Router, get, post
from litestar.di import NamedDependency
from litestar.params import JSONBody, SkipValidation

from cellwright_api.web.access import IdempotencyKey, TheRoute, needs
from cellwright_api.web.queries import query_of
from cellwright_core.infra.nodes.client import MAX_REPLY_BYTES
from cellwright_core.workflows.actions.batch import act
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.holds import CALLER_HEADER
from cellwright_wire.actions import Batch
from cellwright_wire.reading import (
    SCALE_HEADER,
    Content,
    ContentQuery,
    PdfQuery,
    ScreenshotQuery,
    Snapshot,
    SnapshotQuery,
)
from cellwright_wire.results import Step
from cellwright_wire.scopes import Scope


@post("/actions", status_code=200, opt=needs(Scope.SESSIONS_WRITE))
async def run_actions(route: TheRoute, data: JSONBody[Batch], idempotency_key: IdempotencyKey = None) -> Step:
    """Runs a batch in order, and stops at its first failure. A repeat of the Idempotency-Key gets the first step."""
    return cast(Step, Response(await act(route, data, idempotency_key), media_type=MediaType.JSON))


@get("/snapshot", dependencies={"wanted": query_of(SnapshotQuery)})
async def get_snapshot(route: TheRoute, wanted: NamedDependency[SkipValidation[SnapshotQuery]]) -> Snapshot:
    """The page as lines of roles, names and refs."""
    reply = await route.call("POST", "/snapshot", wanted, headers={CALLER_HEADER: route.caller.key_id})
    return cast(Snapshot, Response(reply, media_type=MediaType.JSON))


@get("/screenshot", dependencies={"wanted": query_of(ScreenshotQuery)}, media_type="image/*")
async def get_screenshot(route: TheRoute, wanted: NamedDependency[SkipValidation[ScreenshotQuery]]) -> Response[bytes]:
    async with route.stream("POST", "/screenshot", wanted) as reply:
        headers = {SCALE_HEADER: reply.headers[SCALE_HEADER]}
        return Response(await read_capped(reply, MAX_REPLY_BYTES), media_type=f"image/{wanted.format}", headers=headers)


@get("/pdf", dependencies={"wanted": query_of(PdfQuery)}, media_type="application/pdf")
async def get_pdf(route: TheRoute, wanted: NamedDependency[SkipValidation[PdfQuery]]) -> Response[bytes]:
    return Response(await route.call("POST", "/pdf", wanted), media_type="application/pdf")


@get("/content", dependencies={"wanted": query_of(ContentQuery)})
async def get_content(route: TheRoute, wanted: NamedDependency[SkipValidation[ContentQuery]]) -> Content:
    """The page as Markdown, text or HTML, with its frames and shadow DOM."""
    reply = await route.call("POST", "/content", wanted, headers={CALLER_HEADER: route.caller.key_id})
    return cast(Content, Response(reply, media_type=MediaType.JSON))


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[run_actions, get_snapshot, get_screenshot, get_pdf, get_content],
        tags=["page"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
