from sqlalchemy import Column, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

stored_replies = Table(
    "stored_replies",
    metadata,
    # A MAC of the caller's key id and its Idempotency-Key.
    Column("id", String, primary_key=True),
    workspace_column(index=True),
    Column("request_digest", String, nullable=False),
    # Empty while the first request runs, which keeps pushing `held_until` ahead.
    Column("sealed_reply", LargeBinary),
    Column("held_until", Moment, nullable=False),
    Column("created_at", Moment, nullable=False, index=True),
)
