from sqlalchemy import BigInteger, Column, Float, Index, Integer, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

# A row for each placement. The last has the session's id, and all of its traffic. The others have `ID/PLACEMENT`.
session_usage = Table(
    "session_usage",
    metadata,
    Column("session_id", String, primary_key=True),
    workspace_column(),
    Column("key_id", String, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("instance_seconds", Float, nullable=False),
    Column("egress_bytes", BigInteger, nullable=False),
    # The part that went past a paid plan's hours, until Stripe has been told.
    Column("unreported_overage_s", Integer),
    # And once it has, to tell when its meter has caught up.
    Column("reported_overage_s", Integer),
    Index(None, "workspace_id", "ended_at"),
)

# The sum of a calendar month's closed sessions, which a create can afford to read.
monthly_usage = Table(
    "monthly_usage",
    metadata,
    workspace_column(primary_key=True),
    Column("month", String, primary_key=True),
    Column("instance_seconds", Float, nullable=False),
)

artifact_usage = Table(
    "artifact_usage",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("key_id", String),
    Column("at", Moment, nullable=False),
    # A change: what a workspace stores is the sum of these.
    Column("stored_bytes", BigInteger, nullable=False, default=0),
    Column("downloads", Integer, nullable=False, default=0),
    Column("download_bytes", BigInteger, nullable=False, default=0),
    Index(None, "workspace_id", "at"),
)
