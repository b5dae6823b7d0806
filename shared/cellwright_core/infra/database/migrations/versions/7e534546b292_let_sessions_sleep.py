"""Let sessions sleep"""

import sqlalchemy as sa
from alembic import op

revision = "7e534546b292"
down_revision = "95074113d95a"


def upgrade() -> None:
    op.create_table(
        "session_attempts",
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("sends", sa.Integer(), nullable=False),
        sa.Column("in_doubt", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_session_attempts_session_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "digest", name=op.f("pk_session_attempts")),
    )
    with op.batch_alter_table("sessions", schema=None) as batch_op:
        batch_op.add_column(sa.Column("placement", sa.Integer(), server_default="1", nullable=False))
        batch_op.add_column(sa.Column("placed_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("earlier_seconds", sa.Float(), server_default="0", nullable=False))
        batch_op.add_column(sa.Column("slept_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("host_lost", sa.Boolean(), server_default=sa.false(), nullable=False))
        batch_op.add_column(sa.Column("mirror", sa.JSON(none_as_null=True), nullable=True))
