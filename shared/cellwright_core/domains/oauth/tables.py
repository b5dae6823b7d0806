from sqlalchemy import Column, ForeignKey, String, Table

from cellwright_core.infra.database.schema import metadata, workspace_column

# What a person granted to an MCP client. Its rights, its expiry and its revocation are those of its key.
oauth_grants = Table(
    "oauth_grants",
    metadata,
    Column("key_id", String, ForeignKey("keys.id", ondelete="CASCADE"), primary_key=True),
    workspace_column(index=True),
    Column("client_id", String, nullable=False),
    Column("resource", String, nullable=False),
    # As the request gave it, so empty if it gave none.
    Column("redirect_uri", String, nullable=False),
    Column("code_challenge", String, nullable=False),
    # Of the one secret that can be exchanged now: first the code, and then each refresh token in turn.
    Column("digest", String, nullable=False),
)
