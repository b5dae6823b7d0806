from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

# The held action itself stays on its node, in the session's journal.
approvals = Table(
    "approvals",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("status", String, nullable=False),
    Column("proposal", JSON, nullable=False),
    Column("key_id", String, nullable=False),
    Column("family", String, nullable=False),
    Column("raised_by", String, nullable=False),
    Column("raised_by_name", String, nullable=False),
    Column("has_screenshot", Boolean, nullable=False),
    Column("sealed_screenshot", LargeBinary),
    Column("sealed_step", LargeBinary),
    Column("created_at", Moment, nullable=False, index=True),
    Column("expires_at", Moment, nullable=False),
    # A reviewer has said yes. It stays pending until its node has run it, or has found it void.
    Column("claimed_at", Moment),
    Column("decided_at", Moment),
    Column("decided_by", String),
    Column("decided_by_name", String),
    Column("note", String),
    Column("failure", String),
    Index(None, "workspace_id", "id"),
    Index(None, "workspace_id", "status", "id"),
)
