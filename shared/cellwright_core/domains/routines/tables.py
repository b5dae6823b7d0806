from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column


def _routine_column() -> Column[str]:
    return Column("routine_id", String, ForeignKey("routines.id", ondelete="CASCADE"), nullable=False)


routines = Table(
    "routines",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    Column("description", String),
    Column("version", Integer, nullable=False),
    Column("params", JSON, nullable=False),
    Column("steps", JSON, nullable=False),
    Column("session", JSON, nullable=False, server_default="{}"),
    Column("warnings", JSON, nullable=False, server_default="[]"),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index(None, "workspace_id", "id"),
)

routine_versions = Table(
    "routine_versions",
    metadata,
    Column("routine_id", String, ForeignKey("routines.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("steps", JSON, nullable=False),
    Column("saved_at", Moment, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    _routine_column(),
    Column("routine_version", Integer, nullable=False),
    Column("schedule_id", String),
    Column("key_id", String, nullable=False),
    Column("started_by", String, nullable=False),
    # queued -> running <-> waiting -> succeeded or failed. Only the worker that set `running` may act.
    Column("status", String, nullable=False),
    # Which turn of a worker saved it last.
    Column("worker", String),
    # Its steps, parameters and session options. Erased when it ends.
    Column("sealed", LargeBinary),
    Column("params", JSON, nullable=False),
    Column("session_id", String),
    Column("owns_session", Boolean, nullable=False),
    Column("approval_id", String),
    Column("tabs", JSON, nullable=False),
    Column("steps", JSON, nullable=False),
    Column("progress", JSON, nullable=False, server_default="{}"),
    Column("items", JSON, nullable=False, server_default="[]"),
    Column("outputs", JSON, nullable=False),
    Column("downloads", JSON, nullable=False),
    Column("url", String),
    Column("error", JSON(none_as_null=True)),
    Column("created_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("ended_at", Moment, index=True),
    Index(None, "workspace_id", "id"),
    Index(None, "workspace_id", "status", "id"),
    Index(None, "routine_id", "id"),
    Index(None, "schedule_id", "id"),
)

run_pictures = Table(
    "run_pictures",
    metadata,
    Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    _routine_column(),
    Column("name", String),
    Column("cron", String, nullable=False),
    Column("timezone", String, nullable=False),
    Column("key_id", String, nullable=False),
    Column("runs_as", String, nullable=False),
    # The options of its runs. `params` and `session` are the part of them that may be shown.
    Column("sealed", LargeBinary, nullable=False),
    Column("params", JSON, nullable=False),
    Column("session", JSON, nullable=False),
    Column("disabled_reason", String),
    # Null while it is disabled. Whoever moves this on starts the tick's run, in the same transaction.
    Column("next_run_at", Moment, index=True),
    Column("last_run_id", String),
    Column("last_skipped_at", Moment),
    Column("skipped_ticks", Integer, nullable=False, server_default="0"),
    Column("created_at", Moment, nullable=False),
    Index(None, "workspace_id", "id"),
    Index(None, "routine_id", "id"),
)
