from sqlalchemy import Column, ForeignKey, Index, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

# The node decides who is in control. A row says which of a hand-off's two webhooks have been sent.
handoffs = Table(
    "handoffs",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("holder", String, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("ended_at", Moment),
    Column("end_reason", String),
)

help_requests = Table(
    "help_requests",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("message", String, nullable=False),
    # One that has expired, or whose session has closed, stays "pending" here.
    Column("status", String, nullable=False),
    Column("asked_by_name", String, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("note", String),
    Index(None, "workspace_id", "status", "id"),
)
