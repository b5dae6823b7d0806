"""Authlib's authorization server, on one transaction of ours. It knows the protocol, and this joins it to grants."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qs

from authlib.oauth2 import rfc6749, rfc7009, rfc7636, rfc9207
from authlib.oauth2.rfc6749 import InvalidGrantError, OAuth2Error
from sqlalchemy import Connection

from cellwright_core.domains.keys.repository import digest_of
from cellwright_core.domains.oauth import repository
from cellwright_core.domains.oauth.clients import AUTH_METHODS, Client, registered_client
from cellwright_core.domains.oauth.documents import names_a_document
from cellwright_core.domains.oauth.repository import Grant, key_id_in, lock_grant
from cellwright_core.domains.oauth.settings import oauth_settings
from cellwright_core.domains.oauth.tokens import canonical, issue_access_token, read_access_token, resource_of
from cellwright_plumbing.tokens import Signer, same_secret


@dataclass(frozen=True)
class Answer:
    status: int
    body: dict[str, Any] | str | None
    headers: dict[str, str]


class Parameters(rfc6749.OAuth2Payload):
    """Of a query string or a form. One with no value counts as absent."""

    def __init__(self, encoded: str) -> None:
        self._lists = parse_qs(encoded)

    @property
    def data(self) -> Mapping[str, str]:
        return {name: values[0] for name, values in self._lists.items()}

    @property
    def datalist(self) -> Mapping[str, list[str]]:
        return self._lists

    def discard(self, name: str) -> None:
        self._lists.pop(name, None)


class OAuthRequest(rfc6749.OAuth2Request[Client, Any]):
    def __init__(self, issuer: str, parameters: Parameters, authorization: str = "") -> None:
        super().__init__("POST", issuer, headers={"Authorization": authorization})
        self.payload = parameters

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data


class Server(rfc6749.AuthorizationServer[Client, Any, Answer]):
    def __init__(self, conn: Connection, signer: Signer, issuer: str, described: Client | None = None) -> None:
        """`described` is the client that a metadata document has just described."""
        super().__init__()
        self.conn, self.signer, self.issuer = conn, signer, issuer
        self._described = described
        self.register_grant(CodeGrant, [_ProofKey()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation(self))
        self.register_extension(_Issuer(issuer))

    def query_client(self, client_id: str) -> Client | None:
        if not names_a_document(client_id):
            return registered_client(self.signer, client_id)
        # It has no secret, and its grant holds all that an exchange is checked against. So that needs no fetch.
        return self._described or Client(client_id)

    def create_oauth2_request(self, request: Any) -> rfc6749.OAuth2Request[Client, Any]:
        assert isinstance(request, OAuthRequest)
        return request

    def handle_response(
        self, status: int | None, body: dict[str, Any] | str | None, headers: list[tuple[str, str]]
    ) -> Answer:
        return Answer(status or 400, body, dict(headers))

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""

    def require_our_resource(self, request: rfc6749.OAuth2Request[Client, Any]) -> None:
        """A client may name the whole server, or none, as those from before RFC 8707 do."""
        ours = resource_of(self.issuer)
        if any(canonical(named) not in (ours, self.issuer) for named in request.payload.datalist.get("resource", [])):
            raise OAuth2Error(f"The only resource here is {ours}.", error="invalid_target")

    def exchange(self, request: rfc6749.OAuth2Request[Client, Any], grant: Grant, secret: str) -> rfc6749.JsonResponse:
        """The request is good in every other way. If its secret is spent, two parties have held it."""
        self.require_our_resource(request)
        if grant.resource != resource_of(self.issuer):
            raise InvalidGrantError("This grant was made at another address of this server.")
        if not same_secret(digest_of(secret), grant.digest):
            repository.revoke_grant(self.conn, grant, "Its code or a refresh token was used twice.")
            raise InvalidGrantError("This was used before, so the grant is revoked. Sign in again.")
        key_id, ttl_s = grant.key.key_id, oauth_settings().oauth_token_ttl_s
        access_token = issue_access_token(self.signer, key_id, grant.resource, ttl_s)
        tokens = {"token_type": "Bearer", "access_token": access_token, "expires_in": ttl_s, "scope": grant.get_scope()}
        if request.client.refreshes:
            tokens["refresh_token"] = refresh_token = repository.new_secret(self.signer, "refresh", key_id)
            repository.renew_grant(self.conn, grant, refresh_token, timedelta(days=oauth_settings().oauth_idle_days))
        else:
            repository.renew_grant(self.conn, grant, None, timedelta(seconds=ttl_s))
        return rfc6749.JsonResponse(tokens)


class CodeGrant(rfc6749.AuthorizationCodeGrant[Client, Any, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    server: Server
    make_grant: Callable[[], str]
    """Set once the person has agreed. It gives the code."""

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        self.server.require_our_resource(self.request)

    def generate_authorization_code(self) -> str:
        return self.make_grant()

    def save_authorization_code(self, code: str, request: rfc6749.OAuth2Request[Client, Any]) -> None:
        """It was saved with its grant."""

    def query_authorization_code(self, code: str, client: Client) -> Grant | None:
        grant = lock_grant(self.server.conn, key_id_in(self.server.signer, "code", code))
        return grant if grant and grant.check_client(client) else None

    def create_token_response(self) -> rfc6749.JsonResponse:
        return self.server.exchange(self.request, self.request.authorization_code, self.request.form["code"])


class _RefreshGrant(rfc6749.RefreshTokenGrant[Client, Any, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    server: Server

    def authenticate_refresh_token(self, refresh_token: str) -> Grant | None:
        return lock_grant(self.server.conn, key_id_in(self.server.signer, "refresh", refresh_token))

    def create_token_response(self) -> rfc6749.JsonResponse:
        return self.server.exchange(self.request, self.request.refresh_token, self.request.form["refresh_token"])


class _Revocation(rfc7009.RevocationEndpoint[Client, Any, Grant]):
    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._conn, self._signer = server.conn, server.signer

    def query_token(self, token_string: str, token_type_hint: str) -> Grant | None:
        return lock_grant(self._conn, grant_named_by(self._signer, token_string))

    def revoke_token(self, token: Grant, request: rfc6749.OAuth2Request[Client, Any]) -> None:
        repository.revoke_grant(self._conn, token, "Its client signed out.")


class _ProofKey(rfc7636.CodeChallenge):
    """PKCE by S256, for clients that have a secret too."""

    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: rfc6749.OAuth2Request[Any, Any]) -> bool:
        return True


class _Issuer(rfc9207.IssuerParameter):
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer

    def get_issuer(self) -> str:
        return self._issuer


def grant_named_by(signer: Signer, secret: str) -> str | None:
    """The key's id, if this is a code or a token of ours."""
    access = read_access_token(signer, secret)
    return access[0] if access else key_id_in(signer, "refresh", secret) or key_id_in(signer, "code", secret)
