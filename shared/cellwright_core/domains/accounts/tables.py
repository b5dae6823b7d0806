from sqlalchemy import Boolean, Column, ForeignKey, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

users = Table(
    "users",
    metadata,
    Column("id", String, primary_key=True),
    Column("email", String, nullable=False, unique=True),
    Column("name", String, nullable=False),
    # An account that the operator made has none until its owner sets one.
    Column("password_hash", String),
    Column("operator", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
)

web_sessions = Table(
    "web_sessions",
    metadata,
    Column("id", String, primary_key=True),
    Column("user_id", String, ForeignKey("users.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("digest", String, nullable=False, unique=True),
    Column("user_agent", String, nullable=False),
    Column("address", String, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False, index=True),
)

# One-time links. A link's token is signed from its id, so this table holds no secret.
links = Table(
    "links",
    metadata,
    Column("id", String, primary_key=True),
    Column("purpose", String, nullable=False),
    Column("email", String, nullable=False, index=True),
    # These three are for invitations.
    Column("workspace_id", String, ForeignKey("workspaces.id", ondelete="CASCADE"), index=True),
    Column("role", String),
    Column("invited_by", String),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
)
