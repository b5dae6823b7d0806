from sqlalchemy import JSON, Column, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

nodes = Table(
    "nodes",
    metadata,
    Column("id", String, primary_key=True),
    Column("record", JSON, nullable=False),
    Column("heard_at", Moment, nullable=False),
    Column("lost_at", Moment),
    Column("revoked_at", Moment),
)
