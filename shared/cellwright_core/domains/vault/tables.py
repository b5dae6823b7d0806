from sqlalchemy import JSON, Boolean, Column, LargeBinary, String, Table, UniqueConstraint

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

credentials = Table(
    "credentials",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    # The name without case, which is what an action is matched against.
    Column("folded_name", String, nullable=False),
    Column("origins", JSON, nullable=False),
    Column("fields", JSON, nullable=False),
    # A JSON object of the fields' values.
    Column("sealed", LargeBinary, nullable=False),
    Column("require_approval", Boolean, nullable=False),
    Column("allow_scripts", Boolean, nullable=False),
    Column("key_ids", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("last_used_at", Moment),
    UniqueConstraint("workspace_id", "folded_name"),
)
