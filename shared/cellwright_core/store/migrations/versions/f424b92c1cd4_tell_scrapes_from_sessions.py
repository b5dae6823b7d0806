"""Tell scrapes from sessions"""

import sqlalchemy as sa
from alembic import op

revision = "f424b92c1cd4"
down_revision = "275f4c7eac0d"


def upgrade() -> None:
    with op.batch_alter_table("sessions", schema=None) as batch_op:
        batch_op.add_column(sa.Column("purpose", sa.String(), server_default="session", nullable=False))
        batch_op.drop_index(batch_op.f("ix_sessions_workspace_id_id"))
        batch_op.drop_index(batch_op.f("ix_sessions_workspace_id_status_id"))
        batch_op.create_index(
            batch_op.f("ix_sessions_workspace_id_purpose_id"), ["workspace_id", "purpose", "id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_sessions_workspace_id_purpose_status_id"),
            ["workspace_id", "purpose", "status", "id"],
            unique=False,
        )
