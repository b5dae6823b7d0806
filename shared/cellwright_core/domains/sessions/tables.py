from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    UniqueConstraint,
    false,
)

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

sessions = Table(
    "sessions",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("key_id", String, nullable=False),
    # Empty while it sleeps, and once it has been closed in its sleep.
    Column("node_id", String, nullable=False),
    Column("region", String, nullable=False),
    # "session", or "scrape" for those that /v1/scrape makes, which are metered but neither listed nor announced.
    Column("purpose", String, nullable=False, server_default="session"),
    # starting -> running -> closing -> closed. Callers never see a session that is starting.
    # running -> sleeping -> waking -> running. To callers, one that is waking still sleeps.
    Column("status", String, nullable=False),
    Column("end_reason", String),
    # As asked for, but with the policy that holds, and without the proxy's login.
    Column("options", JSON, nullable=False),
    Column("sealed_proxy", LargeBinary),
    Column("cdp_refusal", String),
    Column("restrictions", JSON, nullable=False, server_default="[]"),
    Column("forked_from", JSON(none_as_null=True)),
    Column("profile_saved", Boolean),
    Column("idempotency_key", String),
    Column("request_digest", String),
    # While it is live, these three are as of its node's last heartbeat.
    Column("actions", Integer),
    Column("failed_steps", Integer, nullable=False, server_default="0"),
    Column("egress_bytes", BigInteger),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("ended_at", Moment),
    # A number for each browser that it has been given, and since when it has had the last. Null for the first.
    Column("placement", Integer, nullable=False, server_default="1"),
    Column("placed_at", Moment),
    # The browser time of the placements that ended in a sleep.
    Column("earlier_seconds", Float, nullable=False, server_default="0"),
    # Set while it has no browser, and kept if it is closed like that.
    Column("slept_at", Moment),
    # Whether its last sleep began with the loss of its host.
    Column("host_lost", Boolean, nullable=False, server_default=false()),
    Column("mirror", JSON(none_as_null=True)),
    UniqueConstraint("workspace_id", "idempotency_key"),
    Index(None, "workspace_id", "purpose", "id"),
    Index(None, "workspace_id", "purpose", "status", "id"),
    Index(None, "status", "node_id"),
)

is_live = sessions.c.status.in_(["starting", "waking", "running", "closing"])
"""It holds a slot, and its profile."""

session_attempts = Table(
    "session_attempts",
    metadata,
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("digest", String, primary_key=True),
    # The tries that may have reached the node.
    Column("sends", Integer, nullable=False),
    Column("in_doubt", Boolean, nullable=False, server_default=false()),
)

# A row for each scalar in a session's metadata, so that a filter on it is an index look-up.
session_labels = Table(
    "session_labels",
    metadata,
    workspace_column(primary_key=True),
    Column("digest", String, primary_key=True),
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True, index=True),
)
