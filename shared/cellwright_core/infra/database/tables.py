from sqlalchemy import Column, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

# A row for each time that this database was restored. While one has no `live_at`, it is a copy.
restores = Table(
    "restores",
    metadata,
    Column("id", String, primary_key=True),
    # The last moment that the backup knows of.
    Column("known_until", Moment, nullable=False),
    Column("restored_at", Moment, nullable=False),
    Column("live_at", Moment),
)
