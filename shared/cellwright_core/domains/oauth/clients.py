"""OAuth clients, and their registration.

A registered client's id is its own metadata, signed. Anyone may register, so nothing is stored for it.
"""

import re
import secrets
import time
import unicodedata
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from authlib.oauth2.rfc6749 import ClientMixin, OAuth2Error
from pydantic import BaseModel, ValidationError

from cellwright_plumbing.tokens import Signer, same_secret
from cellwright_wire.oauth import GRANTABLE_SCOPES

AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

_MAX_ID_CHARS = 4000
_MAX_NAME_CHARS = 80
# So plain that every parser reads the same host in it: no login, backslash, fragment or letter outside ASCII.
_PLAIN_URL = re.compile(r"https?://([a-z0-9._-]{1,253}|\[[0-9a-f:]+\])(:\d{1,5})?([/?][!$-\[\]-~]*)?", re.I | re.A)


class ClientMetadata(BaseModel):
    """What we use of it. RFC 7591 has the rest ignored."""

    redirect_uris: list[str]
    client_name: str | None = None
    grant_types: list[str] | None = None
    token_endpoint_auth_method: str | None = None


@dataclass(frozen=True)
class Client(ClientMixin):
    id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()
    refreshes: bool = True
    secret: str | None = field(default=None, repr=False)

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        """Scopes that are not ours to give, such as `openid`, are passed over. If it names none, it asks for all."""
        return " ".join([each for each in GRANTABLE_SCOPES if each in (scope or "").split()] or GRANTABLE_SCOPES)

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        """Exactly, but for the port on loopback, which a native program picks at each sign-in (RFC 8252)."""
        return may_redirect_to(redirect_uri) and _portless(redirect_uri) in map(_portless, self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return self.secret is not None and same_secret(client_secret, self.secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.secret is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type == "authorization_code" or self.refreshes


def is_plain_url(url: str) -> bool:
    try:
        return bool(_PLAIN_URL.fullmatch(url)) and urlsplit(url).port != 0
    except ValueError:
        return False


def is_secure(url: str) -> bool:
    return is_plain_url(url) and (urlsplit(url).scheme == "https" or urlsplit(url).hostname in LOOPBACK_HOSTS)


def may_redirect_to(uri: str) -> bool:
    return len(uri) <= 2000 and is_secure(uri)


def client_from(client_id: str, metadata: ClientMetadata) -> Client:
    """A client may list redirect URIs that we never use, such as one with a scheme of its own, beside good ones."""
    if not (usable := tuple(dict.fromkeys(filter(may_redirect_to, metadata.redirect_uris)))):
        raise OAuth2Error("A redirect URI must use https, or http on localhost.", error="invalid_redirect_uri")
    if "authorization_code" not in (grant_types := metadata.grant_types or GRANT_TYPES):
        raise _bad_metadata("grant_types must include authorization_code.")
    # Marks that do not show, or that reverse the text, could make one name pass for another.
    words = " ".join((metadata.client_name or "").split())
    name = "".join(letter for letter in words if unicodedata.category(letter)[0] != "C")[:_MAX_NAME_CHARS].strip()
    return Client(client_id, name or "An unnamed client", usable, "refresh_token" in grant_types)


def register(signer: Signer, body: bytes) -> dict[str, Any]:
    """Answers a request for dynamic registration (RFC 7591)."""
    try:
        metadata = ClientMetadata.model_validate_json(body)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise _bad_metadata(f"{place[0]} is missing or malformed." if place else "Send a JSON object.") from None
    if (method := metadata.token_endpoint_auth_method or "client_secret_basic") not in AUTH_METHODS:
        raise _bad_metadata(f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}.")
    client = client_from("", metadata)
    claims = [secrets.token_urlsafe(12), client.name, client.redirect_uris, client.refreshes, method != "none"]
    if len(client_id := signer.sign("oauth client", claims)) > _MAX_ID_CHARS:
        raise _bad_metadata("The redirect URIs are too many or too long.")
    secret = {"client_secret": _secret(signer, client_id), "client_secret_expires_at": 0} if method != "none" else {}
    return {
        "client_id": client_id,
        "client_id_issued_at": int(time.time()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": list(filter(client.check_grant_type, GRANT_TYPES)),
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
        **secret,
    }


def registered_client(signer: Signer, client_id: str) -> Client | None:
    if (claims := signer.verify("oauth client", client_id)) is None:
        return None
    _, name, redirect_uris, refreshes, has_secret = claims
    return Client(client_id, name, tuple(redirect_uris), refreshes, _secret(signer, client_id) if has_secret else None)


def _secret(signer: Signer, client_id: str) -> str:
    return signer.mac("oauth client secret", client_id)


def _portless(uri: str) -> str:
    return re.sub(r"^(http://(?:localhost|127\.0\.0\.1|\[::1\])):\d+", r"\1", uri)


def _bad_metadata(description: str) -> OAuth2Error:
    return OAuth2Error(description, error="invalid_client_metadata")
