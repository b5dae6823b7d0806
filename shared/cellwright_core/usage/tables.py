from sqlalchemy import BigInteger, Column, Float, Index, String, Table

from cellwright_core.store.schema import Moment, metadata, workspace_column

session_usage = Table(
    "session_usage",
    metadata,
    Column("session_id", String, primary_key=True),
    workspace_column(),
    Column("key_id", String, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("instance_seconds", Float, nullable=False),
    Column("egress_bytes", BigInteger, nullable=False),
    Index(None, "workspace_id", "ended_at"),
)
