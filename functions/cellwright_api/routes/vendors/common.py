"""What both vendors' APIs need: their header for the key, their spelling, and URLs that last."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import aiohttp
from litestar import Router, handlers
from litestar.datastructures import UploadFile
from litestar.di import Provide
from litestar.response import Stream
from litestar.types import ControllerRouterHandler, Method
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from cellwright_api.web.access import AnyRequest, TheCaller, needs, origin_of, plane_of, token_of
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import authenticate
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.batch import act
from cellwright_core.workflows.recordings.files import offer_by_name, zip_files
from cellwright_core.workflows.routing.routes import Route, route_by_token
from cellwright_core.workflows.sessions import views
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_core.workflows.sessions.first_state import Seed
from cellwright_wire.actions import MAX_UPLOAD_BYTES, Batch
from cellwright_wire.base import Request
from cellwright_wire.errors import INVALID_REQUEST, UNAUTHORIZED, UNAVAILABLE, ErrorCode
from cellwright_wire.problems import invalid_request
from cellwright_wire.results import File, Step, Tab
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import CDP_NOT_ALLOWED, EndReason, SessionOptions

M = TypeVar("M", bound=BaseModel)

NOT_SUPPORTED = ErrorCode("not_supported", 400)

MAX_FORM_BYTES = MAX_UPLOAD_BYTES + 2**16

Json = dict[str, Any]


class VendorRequest(Request):
    model_config = ConfigDict(alias_generator=to_camel)


def vendor_router(name: str, header: str, routes: Sequence[ControllerRouterHandler]) -> Router:
    def token(request: AnyRequest) -> str:
        if given := request.headers.get(header, "").strip() or token_of(request):
            return given
        raise UNAUTHORIZED(f"Send a Cellwright API key in the header {header}.")

    async def caller(request: AnyRequest) -> Caller:
        found = await authenticate(plane_of(request).db, plane_of(request).directory, token(request))
        found.require(request.route_handler.opt["scope"])
        return found

    async def route(request: AnyRequest) -> Route:
        scope, session_id = request.route_handler.opt["scope"], request.path_params["session_id"]
        return await route_by_token(plane_of(request), token(request), scope, session_id)

    return Router(
        f"/compat/{name}/v1",
        route_handlers=routes,
        dependencies={"caller": Provide(caller), "route": Provide(route)},
        include_in_schema=False,
        opt={"repeatable": True},  # Their clients send no Idempotency-Key.
    )


def refuse(asked: Mapping[str, object]) -> None:
    """Each name is of something that we lack, and its value is true if the caller asked for it."""
    if lacking := [name for name, value in asked.items() if value]:
        raise NOT_SUPPORTED(f"Cellwright does not have: {', '.join(lacking)}. Leave that out of the request.")


def validated(model: type[M], **fields: Any) -> M:
    """One of our own requests, from what a vendor's has become."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid_request(error) from None


async def open_session(plane: Plane, caller: Caller, options: SessionOptions, seed: Seed | None = None) -> SessionRow:
    """Their clients take the socket's URL for granted, so a session that could have none is an error."""
    row = await create_session(plane, caller, options, seed=seed)
    if row.cdp_refusal:
        await close_session(plane, row, EndReason.OPEN_FAILED)
        raise CDP_NOT_ALLOWED(row.cdp_refusal)
    return row


async def release(plane: Plane, caller: Caller, session_id: str) -> SessionRow:
    row = await close_session(
        plane, await plane.db.read(get_session, caller.workspace_id, session_id), EndReason.CLOSED
    )
    if row.status != "closed" and row.options.saves_profile:
        raise UNAVAILABLE("The session is closing, but its login is not saved yet. Repeat this call until it is.")
    return row


def lasting_urls(request: AnyRequest, caller: Caller, row: SessionRow, ttl_s: float | None = None) -> tuple[str, str]:
    """For CDP and for watching, good for the whole session. Empty once it has ended."""
    place, left_s = (plane_of(request), caller, row, origin_of(request)), (row.expires_at - now()).total_seconds()
    return views.cdp_url(*place, left_s) or "", views.watch_url(*place, ttl_s or left_s) or ""


async def open_tabs(route: Route) -> list[Tab]:
    return Step.model_validate_json(await act(route, Batch(actions=[], snapshot="none"))).tabs


async def receive_upload(request: AnyRequest, route: Route) -> File:
    """From the form's `file`, under the name in its `path` if it has one."""
    form = await request.form()
    upload, path = form.get("file"), form.get("path")
    if not isinstance(upload, UploadFile):
        raise INVALID_REQUEST("Send multipart/form-data, with the file itself in the field `file`.")
    body = aiohttp.FormData(quote_fields=False)
    name = path if isinstance(path, str) and path.isprintable() and path else upload.filename
    body.add_field("file", upload.file, filename=name)
    file = File.model_validate_json(await route.call("POST", "/files", data=body))
    await offer_by_name(route, file)
    return file


def zipped(plane: Plane, caller: Caller, session_id: str, files: list[File]) -> Stream:
    headers = {"Content-Disposition": 'attachment; filename="files.zip"'}
    return Stream(zip_files(plane, caller, session_id, files), media_type="application/zip", headers=headers)


def lacking(
    *paths: str, methods: Sequence[Method] = ("GET", "POST", "PUT", "PATCH", "DELETE")
) -> ControllerRouterHandler:
    """Answers for the parts of a vendor's API that we do not have, where a 404 would mislead."""

    @handlers.route(list(paths), http_method=list(methods), opt=needs(Scope.SESSIONS_READ))
    async def refuse_call(request: AnyRequest, caller: TheCaller) -> None:
        raise NOT_SUPPORTED(f"Cellwright does not have {request.method} {request.url.path}. See docs/guides/compat.md.")

    return refuse_call
