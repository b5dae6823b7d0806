"""Add extensions, and give their scope to the keys of admins"""

import sqlalchemy as sa
from alembic import op

revision = "52118fc25539"
down_revision = "d04db20b3809"


def upgrade() -> None:
    op.create_table(
        "extensions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("chromium_id", sa.String(), nullable=False),
        sa.Column("file_name", sa.String(), nullable=True),
        sa.Column("upload_id", sa.String(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("deleted_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_extensions_workspace_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_extensions")),
    )
    op.create_index(op.f("ix_extensions_workspace_id_id"), "extensions", ["workspace_id", "id"])

    keys, conn = sa.table("keys", sa.column("id", sa.String), sa.column("scopes", sa.JSON)), op.get_bind()
    for key_id, scopes in conn.execute(sa.select(keys.c.id, keys.c.scopes)).all():
        if {"workspace:manage", "credentials:manage", "sessions:cdp"} <= set(scopes):
            conn.execute(keys.update().where(keys.c.id == key_id).values(scopes=sorted([*scopes, "extensions:manage"])))
