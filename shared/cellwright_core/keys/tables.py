from sqlalchemy import JSON, Column, Index, String, Table

from cellwright_core.store.schema import Moment, metadata, workspace_column

keys = Table(
    "keys",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("policy", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("revoked_at", Moment),
    Index(None, "workspace_id", "id"),
)
