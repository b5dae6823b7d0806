"""Both vendors' Selenium endpoints, which take the session and the key in headers."""

from litestar import Response, route

from cellwright_api.routes.sessions.webdriver import COMMANDS, holder_of, pass_command, path_after
from cellwright_api.web.access import AnyRequest, plane_of
from cellwright_core.domains.keys.authentication import authenticate
from cellwright_wire.errors import INVALID_REQUEST, UNAUTHORIZED
from cellwright_wire.ids import is_id


@route([f"/compat/{vendor}/selenium/{{rest:path}}" for vendor in ("browserbase", "steel")], **COMMANDS)
async def selenium_command(request: AnyRequest) -> Response[bytes]:
    plane, headers, path = plane_of(request), request.headers, path_after(request, "selenium")
    if signing_key := headers.get("x-bb-signing-key", "").strip():
        session_id, _, ticket = signing_key.partition(".")
        caller = await holder_of(request, session_id, ticket, path)
    elif key := headers.get("x-bb-api-key") or headers.get("steel-api-key"):
        caller = await authenticate(plane.db, plane.directory, key.strip())
        if not is_id(session_id := headers.get("session-id", "").strip()):
            raise INVALID_REQUEST("Send the session's id in the header session-id.")
    else:
        raise UNAUTHORIZED("Send x-bb-signing-key, or else session-id with x-bb-api-key or steel-api-key.")
    return await pass_command(request, caller, session_id, path)


ROUTES = [selenium_command]
