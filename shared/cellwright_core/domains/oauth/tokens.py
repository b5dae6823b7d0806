"""Access tokens. Each is signed, names its grant's key and its audience, and is stored nowhere."""

import hashlib
import secrets
import time
from urllib.parse import urlsplit

from cellwright_core.domains.oauth.clients import is_plain_url
from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import UNAUTHORIZED

ACCESS_PREFIX = "cwa_"


def canonical(url: str) -> str:
    """One spelling for each server: the scheme and host in lower case, with no default port or final slash."""
    if not is_plain_url(url):
        return url
    parts = urlsplit(url)
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}{parts.query and '?'}{parts.query}"


def resource_of(issuer: str) -> str:
    return f"{issuer}/mcp"


def issue_access_token(signer: Signer, key_id: str, resource: str, ttl_s: int) -> str:
    claims = [key_id, resource, round(time.time() + ttl_s, 3), secrets.token_urlsafe(6)]
    return ACCESS_PREFIX + signer.sign("oauth access", claims)


def read_access_token(signer: Signer, token: str) -> tuple[str, str, float] | None:
    """Its key, its audience and its expiry, if we issued it."""
    claims = signer.verify("oauth access", token.removeprefix(ACCESS_PREFIX))
    return None if claims is None else (claims[0], claims[1], claims[2])


def redeem_access_token(signer: Signer, token: str, resource: str) -> str:
    """The token of its grant's key. Whether that is still in force is asked of the key, as for any other."""
    if (claims := read_access_token(signer, token)) is None:
        raise UNAUTHORIZED("This access token is not valid.")
    key_id, audience, expires = claims
    if audience != resource:
        raise UNAUTHORIZED("This access token was issued for another address. Sign in again at this one.")
    if expires <= time.time():
        raise UNAUTHORIZED("This access token has expired. Refresh it.")
    return grant_key_token(signer, key_id)


def grant_key_token(signer: Signer, key_id: str) -> str:
    """What the tools call the API with. It never leaves a replica, so a client can reach nothing but `/mcp`."""
    secret = hashlib.sha256(signer.mac("oauth key", key_id).encode()).hexdigest()
    return f"cw_{key_id.removeprefix('key_')}_{secret[:48]}"
