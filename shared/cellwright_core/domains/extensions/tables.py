from sqlalchemy import BigInteger, Column, Index, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

extensions = Table(
    "extensions",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("name", String, nullable=False),
    Column("version", String, nullable=False),
    Column("chromium_id", String, nullable=False),
    Column("file_name", String),
    # Each upload is a new object, which becomes the extension when this names it.
    Column("upload_id", String, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    # The row stays while a session has the extension, since that session may need a new browser.
    Column("deleted_at", Moment),
    Index(None, "workspace_id", "id"),
)
