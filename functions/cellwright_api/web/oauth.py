"""This server as an OAuth issuer, and the challenge that leads a client to it."""

from cellwright_api.web.access import Connection, origin_of
from cellwright_core.domains.oauth.clients import is_secure
from cellwright_core.domains.oauth.tokens import canonical
from cellwright_wire.errors import ErrorCode
from cellwright_wire.oauth import GRANTABLE_SCOPES

INSECURE_TRANSPORT = ErrorCode("insecure_transport", 400)

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"


def issuer_of(connection: Connection) -> str:
    if not is_secure(origin := canonical(origin_of(connection))):
        raise INSECURE_TRANSPORT("OAuth needs https, or localhost. The operator sets that in CELLWRIGHT_PUBLIC_URL.")
    return origin


def sign_in_challenge(connection: Connection, *, had_token: bool) -> str:
    error = 'error="invalid_token", ' * had_token
    return with_metadata(connection, f'Bearer {error}scope="{" ".join(GRANTABLE_SCOPES)}"')


def with_metadata(connection: Connection, challenge: str) -> str:
    origin = canonical(origin_of(connection))
    return f'{challenge}, resource_metadata="{origin}{RESOURCE_METADATA}/mcp"' if is_secure(origin) else challenge
