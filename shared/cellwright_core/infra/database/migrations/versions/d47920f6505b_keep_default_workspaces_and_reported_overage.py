"""Keep default workspaces and reported overage"""

import sqlalchemy as sa
from alembic import op

revision = "d47920f6505b"
down_revision = "4df7f860447b"


def upgrade() -> None:
    op.create_table(
        "default_workspaces",
        sa.Column("id", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_default_workspaces")),
    )
    with op.batch_alter_table("session_usage", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reported_overage_s", sa.Integer(), nullable=True))
