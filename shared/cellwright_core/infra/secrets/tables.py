from sqlalchemy import Column, Integer, String, Table

from cellwright_core.infra.database.schema import metadata, workspace_column

data_keys = Table(
    "data_keys",
    metadata,
    workspace_column(primary_key=True),
    Column("root_version", Integer, nullable=False),
    Column("wrapped", String, nullable=False),
)
