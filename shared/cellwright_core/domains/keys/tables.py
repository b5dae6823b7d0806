from sqlalchemy import JSON, Column, Index, Integer, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

keys = Table(
    "keys",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("policy", JSON, nullable=False),
    Column("max_requests_per_s", Integer),
    # The key or the person that made it, and the person at the top of that chain. The operator's keys have neither.
    Column("made_by", String, index=True),
    Column("user_id", String, index=True),
    # The first key of that chain, if it is not this one.
    Column("root_id", String),
    # Set on the unlisted key that stands for one web session in one workspace.
    Column("web_session_id", String, index=True),
    # Set on a key that stands for a grant by OAuth: the host that its client had the code sent to.
    Column("granted_to", String),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("revoked_at", Moment),
    Index(None, "workspace_id", "id"),
)
