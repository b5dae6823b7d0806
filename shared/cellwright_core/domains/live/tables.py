from sqlalchemy import Column, ForeignKey, String, Table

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
