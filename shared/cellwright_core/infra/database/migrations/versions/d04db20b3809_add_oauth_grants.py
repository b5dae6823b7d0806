"""Add OAuth grants"""

import sqlalchemy as sa
from alembic import op

revision = "d04db20b3809"
down_revision = "7e534546b292"


def upgrade() -> None:
    op.create_table(
        "oauth_grants",
        sa.Column("key_id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("client_id", sa.String(), nullable=False),
        sa.Column("resource", sa.String(), nullable=False),
        sa.Column("redirect_uri", sa.String(), nullable=False),
        sa.Column("code_challenge", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_oauth_grants_key_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_oauth_grants_workspace_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key_id", name=op.f("pk_oauth_grants")),
    )
    op.create_index(op.f("ix_oauth_grants_workspace_id"), "oauth_grants", ["workspace_id"])
    op.add_column("keys", sa.Column("granted_to", sa.String(), nullable=True))
