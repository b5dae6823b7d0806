from sqlalchemy import JSON, Boolean, Column, Integer, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

workspaces = Table(
    "workspaces",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    # Only workspaces that the operator made may use self-mode nodes, which are no boundary.
    Column("operator_made", Boolean, nullable=False),
    Column("max_sessions", Integer),
    Column("policy", JSON, nullable=False),
    # The plan that the operator gave it, and the one that it pays for, which wins.
    Column("plan", String),
    Column("paid_plan", String),
    Column("created_at", Moment, nullable=False),
    # Set while a task closes its sessions and removes what it stored.
    Column("deleted_at", Moment),
)

# Those that `cellwright up` has made. A row outlasts its workspace, to tell a deleted one from a new database.
default_workspaces = Table("default_workspaces", metadata, Column("id", String, primary_key=True))
