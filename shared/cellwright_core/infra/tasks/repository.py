"""Work that must happen: a SQL row, written in the transaction that caused it. RQ carries only its id.

A task may run more than once, so its handler reloads its subject and skips what is done.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, bindparam, select

from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.tables import tasks
from cellwright_wire.ids import new_id

LEASE = timedelta(seconds=6)
_ENQUEUE_AGAIN_AFTER = timedelta(seconds=3)
_PARKED = datetime(9000, 1, 1, tzinfo=UTC)

QueueName = Literal["default", "recordings", "deliveries", "runs", "crawls"]
"""Each has its own workers, so that slow work of one kind delays no other."""

# Every task passes through these, and building a statement takes longer than running it.
_ADD = tasks.insert()
_CLAIM = (
    tasks.update()
    .where(tasks.c.id == bindparam("task_id"), tasks.c.not_before.is_(None) | (tasks.c.not_before <= bindparam("now")))
    .values(attempts=tasks.c.attempts + 1)
    .returning(tasks.c.id, tasks.c.kind, tasks.c.subject, tasks.c.attempts)
)
_CLAIM_UNTRIED = _CLAIM.where(tasks.c.attempts == 0)
_HELD = (tasks.c.id == bindparam("task_id")) & (tasks.c.attempts == bindparam("attempt"))
_POSTPONE = tasks.update().where(_HELD)
_FINISH = tasks.delete().where(_HELD)
_DROP = tasks.delete().where(*(tasks.c[name] == bindparam(name) for name in ("queue", "sweep_at", "kind", "subject")))


@dataclass(frozen=True)
class TaskKind:
    name: str
    queue: QueueName = "default"


@dataclass(frozen=True)
class Claim:
    id: str
    kind: str
    subject: str
    attempts: int


def add_task(conn: Connection, kind: TaskKind, subject: str, *, not_before: datetime | None = None) -> None:
    task_id = new_id("tsk")
    conn.execute(
        _ADD,
        {
            "id": task_id,
            "kind": kind.name,
            "queue": kind.queue,
            "subject": subject,
            "attempts": 0,
            "not_before": not_before,
            "sweep_at": not_before or now() + _ENQUEUE_AGAIN_AFTER,
        },
    )
    if not_before is None:
        conn.info["tasks"].append((kind.queue, task_id))


def claim_task(conn: Connection, task_id: str, *, untried_only: bool = False) -> Claim | None:
    """None if the task is done, is not due, or is running elsewhere."""
    until = now() + LEASE
    values = {"task_id": task_id, "now": now(), "not_before": until, "sweep_at": until}
    row = conn.execute(_CLAIM_UNTRIED if untried_only else _CLAIM, values).first()
    return None if row is None else Claim(*row)


def postpone_task(conn: Connection, claim: Claim, until: datetime, error: str | None = None) -> bool:
    """False if the claim no longer holds: another worker has taken the task over, and may have finished it."""
    values = {"not_before": until, "sweep_at": until, "last_error": error}
    return conn.execute(_POSTPONE, _held(claim) | values).rowcount == 1


def renew_lease(conn: Connection, claim: Claim) -> bool:
    """From when the database is reached, which may be long after it was asked."""
    return postpone_task(conn, claim, now() + LEASE)


def park_task(conn: Connection, claim: Claim) -> None:
    """Sets the task aside until `release_parked_tasks`."""
    postpone_task(conn, claim, _PARKED)


def release_parked_tasks(conn: Connection) -> int:
    return conn.execute(
        tasks.update().where(tasks.c.not_before == _PARKED).values(not_before=now(), sweep_at=now())
    ).rowcount


def finish_task(conn: Connection, claim: Claim) -> None:
    conn.execute(_FINISH, _held(claim))


def drop_task(conn: Connection, kind: TaskKind, subject: str, not_before: datetime) -> None:
    """Takes back a task that was added for that time, unless the sweep has taken it up."""
    conn.execute(_DROP, {"queue": kind.queue, "sweep_at": not_before, "kind": kind.name, "subject": subject})


def take_overdue(conn: Connection, queue: QueueName, limit: int) -> list[str]:
    overdue = select(tasks.c.id).where(tasks.c.queue == queue, tasks.c.sweep_at <= now())
    task_ids = list(conn.scalars(overdue.order_by(tasks.c.sweep_at).limit(limit)))
    if task_ids:
        conn.execute(tasks.update().where(tasks.c.id.in_(task_ids)).values(sweep_at=now() + _ENQUEUE_AGAIN_AFTER))
    return task_ids


def _held(claim: Claim) -> dict[str, object]:
    return {"task_id": claim.id, "attempt": claim.attempts}
