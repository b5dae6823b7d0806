"""Grants in SQL. Each is a key, and so is listed, audited, narrowed and revoked as any key is.

A code or a refresh token is signed, and only the newest one's SHA-256 is stored. One that has our signature and
another digest has therefore been used before.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, TokenMixin
from sqlalchemy import Connection, select

from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.domains.keys.repository import announce, digest_of, read_caller, revoke_keys
from cellwright_core.domains.keys.service import delegate_key, record_revocations
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.oauth.tables import oauth_grants
from cellwright_core.domains.oauth.tokens import grant_key_token
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.infra.database.schema import now
from cellwright_plumbing.tokens import Signer
from cellwright_wire.keys import KeyOptions

SecretKind = Literal["code", "refresh"]

CODE_LIFE = timedelta(minutes=5)

_PREFIXES = {"code": "cwc_", "refresh": "cwr_"}


@dataclass(frozen=True)
class Grant(AuthorizationCodeMixin, TokenMixin):
    key: Caller
    client_id: str
    resource: str
    redirect_uri: str
    code_challenge: str
    digest: str
    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str:
        return self.redirect_uri

    def get_scope(self) -> str:
        return " ".join(sorted(self.key.scopes))

    def check_client(self, client: Any) -> bool:
        return bool(client.id == self.client_id)


def new_secret(signer: Signer, kind: SecretKind, key_id: str) -> str:
    return _PREFIXES[kind] + signer.sign(f"oauth {kind}", [key_id, secrets.token_urlsafe(24)])


def key_id_in(signer: Signer, kind: SecretKind, secret: str) -> str | None:
    claims = signer.verify(f"oauth {kind}", secret.removeprefix(_PREFIXES[kind]))
    return claims[0] if claims and secret.startswith(_PREFIXES[kind]) else None


def create_grant(
    conn: Connection, signer: Signer, person: Caller, options: KeyOptions, host: str, request: dict[str, str]
) -> str:
    """Returns the code. Unless that is exchanged in time, the key expires with it."""
    key = delegate_key(conn, person, options.model_copy(update={"expires_at": now() + CODE_LIFE}), host)
    conn.execute(keys.update().where(keys.c.id == key.id).values(digest=digest_of(grant_key_token(signer, key.id))))
    code = new_secret(signer, "code", key.id)
    row = {"key_id": key.id, "workspace_id": person.workspace_id, "digest": digest_of(code)}
    conn.execute(oauth_grants.insert(), row | request)
    return code


def lock_grant(conn: Connection, key_id: str | None) -> Grant | None:
    """None unless it is in force. Exchanges and revocations then take turns, on every replica."""
    if key_id is None or (unlocked := read_caller(conn, key_id)) is None:
        return None
    lock_workspace(conn, unlocked.workspace_id)
    in_force = (keys.c.id == key_id, keys.c.revoked_at.is_(None), keys.c.expires_at > now())
    row = conn.execute(select(oauth_grants).join(keys, keys.c.id == oauth_grants.c.key_id).where(*in_force)).first()
    if row is None or (key := read_caller(conn, key_id)) is None:
        return None
    return Grant(key, row.client_id, row.resource, row.redirect_uri, row.code_challenge, row.digest)


def renew_grant(conn: Connection, grant: Grant, refresh_token: str | None, life: timedelta) -> None:
    """The secret that was exchanged is spent from now on."""
    digest = digest_of(refresh_token) if refresh_token else "none"
    conn.execute(oauth_grants.update().where(oauth_grants.c.key_id == grant.key.key_id).values(digest=digest))
    conn.execute(keys.update().where(keys.c.id == grant.key.key_id).values(expires_at=now() + life))
    announce(conn, grant.key.key_id)


def revoke_grant(conn: Connection, grant: Grant, because: str) -> None:
    revoked = revoke_keys(conn, keys.c.id == grant.key.key_id)
    record_revocations(conn, Actor(grant.key.workspace_id), revoked, because)
