from sqlalchemy import JSON, Boolean, Column, Integer, String, Table

from cellwright_core.store.schema import Moment, metadata

workspaces = Table(
    "workspaces",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    # Only workspaces that the operator made may use self-mode nodes, which are no boundary.
    Column("operator_made", Boolean, nullable=False),
    Column("max_sessions", Integer),
    Column("policy", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
)
