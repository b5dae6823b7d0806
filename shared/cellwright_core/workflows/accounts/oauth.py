"""An MCP client's sign-in by OAuth: a person's consent, and then the exchanges of its code and refresh tokens."""

from typing import Literal
from urllib.parse import urlsplit

from authlib.oauth2.rfc6749 import AccessDeniedError, InvalidRequestError, OAuth2Error
from sqlalchemy import Connection

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.oauth.clients import LOOPBACK_HOSTS, Client, registered_client
from cellwright_core.domains.oauth.documents import INVALID_CLIENT, fetch_client, names_a_document
from cellwright_core.domains.oauth.repository import create_grant
from cellwright_core.domains.oauth.server import Answer, CodeGrant, OAuthRequest, Parameters, Server, grant_named_by
from cellwright_core.domains.oauth.tokens import resource_of
from cellwright_core.plane import Plane
from cellwright_wire.errors import FORBIDDEN, INVALID_REQUEST
from cellwright_wire.keys import KeyOptions
from cellwright_wire.oauth import Consent, ConsentGiven, ConsentPrompt
from cellwright_wire.scopes import Scope


async def prompt_for_consent(plane: Plane, issuer: str, user_id: str, query: str) -> ConsentPrompt:
    """Nobody is sent to a client's address unless they choose to be, even with an error: anyone can register one."""
    request = OAuthRequest(issuer, Parameters(query))
    client = await _client_of(plane, request, user_id)

    def check(conn: Connection) -> ConsentPrompt:
        server, problem = Server(conn, plane.signer, issuer, client), None
        try:
            grant = server.get_consent_grant(request, end_user=user_id)
            refusal: OAuth2Error = AccessDeniedError(redirect_uri=grant.redirect_uri, state=request.payload.state)
        except OAuth2Error as error:
            refusal, problem = error, _in_words(error)
        if not refusal.redirect_uri:
            raise INVALID_REQUEST(problem or "")
        host = urlsplit(refusal.redirect_uri).hostname or ""
        return ConsentPrompt(
            client_name=client.name,
            client_host=urlsplit(client.id).hostname if names_a_document(client.id) else None,
            redirect_host=host,
            is_local=host in LOOPBACK_HOSTS,
            scopes=_asked_scopes(client, request),
            problem=problem,
            refusal_url=server.handle_error_response(request, refusal).headers["Location"],
        )

    return await plane.db.read(check)


async def give_consent(plane: Plane, issuer: str, person: Caller, consent: Consent) -> ConsentGiven:
    if not (person.web_session_id and person.user_id):
        raise FORBIDDEN("Only a person who is signed in to the console can give consent.")
    request = OAuthRequest(issuer, Parameters(consent.query))
    client = await _client_of(plane, request, person.user_id)
    if beyond := sorted(set(consent.scopes) - set(_asked_scopes(client, request))):
        raise INVALID_REQUEST(f"scopes: the client cannot be given {', '.join(beyond)}")

    def allow(conn: Connection) -> ConsentGiven:
        server = Server(conn, plane.signer, issuer, client)
        try:
            grant = server.get_consent_grant(request, end_user=person)
        except OAuth2Error as error:
            raise INVALID_REQUEST(_in_words(error)) from None
        assert isinstance(grant, CodeGrant)
        options = KeyOptions(name=client.name, scopes=consent.scopes, policy=consent.policy)
        host = urlsplit(grant.redirect_uri or "").hostname or ""
        asked = {name: request.payload.data.get(name, "") for name in ("client_id", "redirect_uri", "code_challenge")}
        asked["resource"] = resource_of(issuer)
        grant.make_grant = lambda: create_grant(conn, plane.signer, person, options, host, asked)
        return ConsentGiven(
            redirect_url=server.create_authorization_response(request, person, grant).headers["Location"]
        )

    return await plane.db.write(allow)


async def answer_client(
    plane: Plane, issuer: str, endpoint: Literal["token", "revocation"], form: str, authorization: str
) -> Answer:
    given = Parameters(form)
    # A token always has its grant's scopes, and its reply says which they are. RFC 6749 lets us pass over a request.
    given.discard("scope")
    request = OAuthRequest(issuer, given, authorization)

    def answer(conn: Connection) -> Answer:
        server = Server(conn, plane.signer, issuer)
        if any(len(values) > 1 for name, values in given.datalist.items() if name != "resource"):
            return server.handle_error_response(request, InvalidRequestError("A parameter is repeated."))
        if endpoint == "token":
            return server.create_token_response(request)
        return server.create_endpoint_response(endpoint, request)

    # Anyone may call these, and only those who hold a secret of ours get a turn at writing.
    if any(grant_named_by(plane.signer, given.data.get(name, "")) for name in ("code", "refresh_token", "token")):
        return await change_keys(plane.db, plane.directory, answer)
    return await plane.db.read(answer)


async def _client_of(plane: Plane, request: OAuthRequest, user_id: str) -> Client:
    client_id = request.payload.client_id or ""
    if names_a_document(client_id):
        return await fetch_client(plane.settings, plane.redis, plane.signer, client_id, user_id)
    if (client := registered_client(plane.signer, client_id)) is None:
        raise INVALID_CLIENT("This server does not know that client. Remove the server from it, and add it again.")
    return client


def _asked_scopes(client: Client, request: OAuthRequest) -> list[Scope]:
    return list(map(Scope, client.get_allowed_scope(request.payload.scope).split()))


def _in_words(error: OAuth2Error) -> str:
    return f"The client's request is not valid ({error.error}). {error.description}".strip()
