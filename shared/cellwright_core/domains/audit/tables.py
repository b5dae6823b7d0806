from sqlalchemy import JSON, Column, Index, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

audit_entries = Table(
    "audit_entries",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("at", Moment, nullable=False),
    # No foreign key, and the name is a copy: the log outlives accounts and keys.
    Column("actor_id", String, nullable=False),
    Column("actor_name", String, nullable=False),
    Column("action", String, nullable=False),
    Column("subject", String),
    Column("details", JSON, nullable=False),
    # The entry's words, case-folded here because SQLite folds only ASCII.
    Column("words", String, nullable=False),
    Index(None, "workspace_id", "id"),
)
