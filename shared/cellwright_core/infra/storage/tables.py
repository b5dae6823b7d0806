from sqlalchemy import Column, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

# What a recent backup names. Its own removal waits, but it goes at once with whatever it is a part of.
backup_holds = Table(
    "backup_holds",
    metadata,
    Column("prefix", String, primary_key=True),
    Column("until", Moment, nullable=False),
)
