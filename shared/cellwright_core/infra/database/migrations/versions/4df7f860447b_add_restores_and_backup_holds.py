"""Add restores and backup holds"""

import sqlalchemy as sa
from alembic import op

revision = "4df7f860447b"
down_revision = "0d0b97a2237b"


def upgrade() -> None:
    op.create_table(
        "backup_holds",
        sa.Column("prefix", sa.String(), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("prefix", name=op.f("pk_backup_holds")),
    )
    op.create_table(
        "restores",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("known_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("restored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("live_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_restores")),
    )
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("worker", sa.String(), nullable=True))
