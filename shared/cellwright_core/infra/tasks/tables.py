from sqlalchemy import Column, Index, Integer, String, Table

from cellwright_core.infra.database.schema import Moment, metadata

tasks = Table(
    "tasks",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("queue", String, nullable=False),
    Column("subject", String, nullable=False),
    Column("attempts", Integer, nullable=False),
    # No worker may claim the task before this. A running task keeps pushing it ahead, as a lease.
    Column("not_before", Moment),
    # The sweep puts the task on its queue, again if need be, once this has passed.
    Column("sweep_at", Moment, nullable=False),
    Column("last_error", String),
    Index(None, "queue", "sweep_at"),
)
