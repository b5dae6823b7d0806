"""OAuth for MCP clients: discovery, registration and tokens as the RFCs have them, and the console's consent."""

from typing import Any, Literal

from authlib.oauth2.rfc6749 import OAuth2Error
from litestar import Response, Router, get, post
from litestar.params import JSONBody
from litestar.response import Redirect

from cellwright_api.web.access import PUBLIC, AnyRequest, TheCaller, ThePerson, ThePlane, needs, plane_of
from cellwright_api.web.oauth import RESOURCE_METADATA, issuer_of
from cellwright_core.domains.oauth import clients
from cellwright_core.domains.oauth.tokens import resource_of
from cellwright_core.workflows.accounts import oauth
from cellwright_wire.oauth import GRANTABLE_SCOPES, AuthorizationQuery, Consent, ConsentGiven, ConsentPrompt
from cellwright_wire.scopes import Scope

Json = dict[str, Any]

_MAX_BODY_BYTES = 64 * 1024


@get([RESOURCE_METADATA, f"{RESOURCE_METADATA}/mcp"])
async def describe_resource(request: AnyRequest) -> Json:
    """RFC 9728 has each document name the resource whose URL leads to it."""
    issuer = issuer_of(request)
    return {
        "resource": resource_of(issuer) if request.url.path.endswith("/mcp") else issuer,
        "resource_name": "Cellwright",
        "authorization_servers": [issuer],
        "scopes_supported": GRANTABLE_SCOPES,
        "bearer_methods_supported": ["header"],
    }


@get("/.well-known/oauth-authorization-server")
async def describe_issuer(request: AnyRequest) -> Json:
    issuer = issuer_of(request)
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/oauth/authorize",
        "token_endpoint": f"{issuer}/oauth/token",
        "registration_endpoint": f"{issuer}/oauth/register",
        "revocation_endpoint": f"{issuer}/oauth/revoke",
        "scopes_supported": GRANTABLE_SCOPES,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": clients.GRANT_TYPES,
        "token_endpoint_auth_methods_supported": clients.AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": clients.AUTH_METHODS,
        "code_challenge_methods_supported": ["S256"],
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }


@post("/oauth/register")
async def register_client(request: AnyRequest, plane: ThePlane) -> Response[Json]:
    issuer_of(request)
    try:
        return Response(clients.register(plane.signer, await request.body()), status_code=201)
    except OAuth2Error as error:
        return Response(dict(error.get_body()), status_code=400)


@get("/oauth/authorize")
async def authorize(request: AnyRequest) -> Redirect:
    """The console has the person sign in, and only then is the request looked at."""
    return Redirect(f"/console/authorize?{request.url.query}")


@post("/oauth/token")
async def exchange_token(request: AnyRequest) -> Response[Any]:
    return await _answer(request, "token")


@post("/oauth/revoke")
async def revoke_token(request: AnyRequest) -> Response[Any]:
    return await _answer(request, "revocation")


async def _answer(request: AnyRequest, endpoint: Literal["token", "revocation"]) -> Response[Any]:
    form, authorization = (await request.body()).decode(errors="replace"), request.headers.get("authorization", "")
    answer = await oauth.answer_client(plane_of(request), issuer_of(request), endpoint, form, authorization)
    headers = {name: value for name, value in answer.headers.items() if name != "Content-Type"}
    return Response(answer.body, status_code=answer.status, headers=headers)


@post("/prompt", status_code=200)
async def prompt_for_consent(
    request: AnyRequest, plane: ThePlane, person: ThePerson, data: JSONBody[AuthorizationQuery]
) -> ConsentPrompt:
    """What an MCP client asks for. It grants nothing."""
    return await oauth.prompt_for_consent(plane, issuer_of(request), person.user.id, data.query)


# Its reply holds the code, so it is not kept for a repeat. A grant whose code is never used lapses with it.
@post("/consent", opt=needs(Scope.KEYS_MANAGE) | {"repeatable": True})
async def give_consent(
    request: AnyRequest, plane: ThePlane, caller: TheCaller, data: JSONBody[Consent]
) -> ConsentGiven:
    """Makes the client's grant, which is then listed and revoked as a key. Only a person can call it."""
    return await oauth.give_consent(plane, issuer_of(request), caller, data)


ROUTES = [
    Router(
        "/",
        route_handlers=[describe_resource, describe_issuer, register_client, authorize, exchange_token, revoke_token],
        opt=PUBLIC,
        include_in_schema=False,
        request_max_body_size=_MAX_BODY_BYTES,
    ),
    Router("/v1/oauth", route_handlers=[prompt_for_consent, give_consent], tags=["keys"]),
]
