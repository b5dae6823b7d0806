"""Keep routine versions, defaults, items and pictures"""

import sqlalchemy as sa
from alembic import op

revision = "9f3b9797939b"
down_revision = "d47920f6505b"


def upgrade() -> None:
    op.create_table(
        "routine_versions",
        sa.Column("routine_id", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("saved_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["routine_id"], ["routines.id"], name=op.f("fk_routine_versions_routine_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("routine_id", "version", name=op.f("pk_routine_versions")),
    )
    op.create_table(
        "run_pictures",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_run_pictures_run_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_run_pictures")),
    )
    with op.batch_alter_table("routines", schema=None) as batch_op:
        batch_op.add_column(sa.Column("session", sa.JSON(), server_default="{}", nullable=False))
        batch_op.add_column(sa.Column("warnings", sa.JSON(), server_default="[]", nullable=False))

    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("progress", sa.JSON(), server_default="{}", nullable=False))
        batch_op.add_column(sa.Column("items", sa.JSON(), server_default="[]", nullable=False))

    with op.batch_alter_table("schedules", schema=None) as batch_op:
        batch_op.add_column(sa.Column("skipped_ticks", sa.Integer(), server_default="0", nullable=False))
