from sqlalchemy import Column, ForeignKey, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

members = Table(
    "members",
    metadata,
    workspace_column(primary_key=True),
    Column("user_id", String, ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("role", String, nullable=False),
    Column("joined_at", Moment, nullable=False),
)
