from sqlalchemy import JSON, BigInteger, Column, Index, String, Table, UniqueConstraint

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

profiles = Table(
    "profiles",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    # The name without its letter case, by which it is found.
    Column("folded_name", String, nullable=False),
    # Each save is a new object, which becomes the profile when this names it.
    Column("version", String),
    Column("size", BigInteger, nullable=False),
    Column("sites", JSON, nullable=False),
    Column("restrictions", JSON, nullable=False),
    # The writer's lease. It holds for as long as that session is live.
    Column("holder_id", String),
    Column("created_at", Moment, nullable=False),
    Column("saved_at", Moment),
    UniqueConstraint("workspace_id", "folded_name"),
    Index(None, "workspace_id", "id"),
)
