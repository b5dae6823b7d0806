from sqlalchemy import JSON, Column, ForeignKey, Index, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(index=True),
    Column("url", String, nullable=False),
    Column("events", JSON, nullable=False),
    Column("description", String),
    Column("sealed_secret", LargeBinary, nullable=False),
    # After a rotation the secret before it signs too, for a while.
    Column("sealed_previous", LargeBinary),
    Column("previous_until", Moment),
    Column("failing_since", Moment),
    Column("disabled_reason", String),
    Column("created_at", Moment, nullable=False),
)

# The outbox, and then the delivery log.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", String, primary_key=True),
    Column("webhook_id", String, ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
    Column("event_id", String, nullable=False),
    Column("event_type", String, nullable=False),
    Column("body", String, nullable=False),
    Column("status", String, nullable=False),
    Column("attempts", JSON, nullable=False),
    Column("next_attempt_at", Moment),
    Column("created_at", Moment, nullable=False, index=True),
    Index(None, "webhook_id", "id"),
)
