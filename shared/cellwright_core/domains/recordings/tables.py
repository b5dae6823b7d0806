from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Index, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

# A row for each closed session that was recorded, or that downloaded files.
recordings = Table(
    "recordings",
    metadata,
    Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    workspace_column(),
    # pending -> stored -> deleted. It is lost while its node or its objects cannot be found.
    Column("status", String, nullable=False),
    # The sidecar of the bundle that was stored.
    Column("ready", JSON(none_as_null=True)),
    Column("video", String),
    Column("video_size", BigInteger),
    # A fork must leave by the same proxy, so its login is kept for as long as one can be made.
    Column("sealed_proxy", LargeBinary),
    Column("ended_at", Moment, nullable=False),
    Index(None, "workspace_id", "status", "ended_at"),
)
