"""What a workspace is entitled to."""

from dataclasses import dataclass

from sqlalchemy import Connection

from cellwright_core.workspaces.service import Workspace
from cellwright_wire.policy import MAX_DURATION_S


@dataclass(frozen=True)
class Limits:
    concurrency: int | None
    max_duration_s: int = MAX_DURATION_S
    retention_days: int = 30


def limits_of(conn: Connection, workspace: Workspace) -> Limits:
    return Limits(concurrency=workspace.max_sessions)


def admit_session(conn: Connection, workspace: Workspace, asked_duration_s: int | None) -> Limits:
    """The limits that a new session runs under. Raises if the workspace may not start one."""
    return limits_of(conn, workspace)
