"""Add requests for help, and the failures of sessions and approvals"""

import sqlalchemy as sa
from alembic import op

revision = "8c1e5b7a90d4"
down_revision = "9f3b9797939b"


def upgrade() -> None:
    op.create_table(
        "help_requests",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("asked_by_name", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_help_requests_session_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_help_requests_workspace_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_help_requests")),
    )
    op.create_index(op.f("ix_help_requests_session_id"), "help_requests", ["session_id"])
    op.create_index(op.f("ix_help_requests_workspace_id_status_id"), "help_requests", ["workspace_id", "status", "id"])
    op.add_column("sessions", sa.Column("failed_steps", sa.Integer(), server_default="0", nullable=False))
    op.add_column("approvals", sa.Column("failure", sa.String(), nullable=True))
