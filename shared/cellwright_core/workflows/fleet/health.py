"""The health of the whole installation, from SQL. Metrics, `cellwright fleet` and `cellwright doctor` all read it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, func, select

from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.tasks.tables import tasks

_LOST_NODES_SHOWN = timedelta(days=1)
_LATE = timedelta(seconds=60)
# A task's id starts with the microsecond of its birth, so the sweep's own pushes cannot hide its age.
_ID_TIME_DIGITS = 14


@dataclass(frozen=True)
class NodeVitals:
    node: Node
    sessions: int
    silent_s: float
    lost: bool


@dataclass(frozen=True)
class Vitals:
    nodes: list[NodeVitals]
    unstarted_tasks: Counter[str]
    """By kind: those that have been due for a minute, and that no worker has taken."""
    failing_tasks: Counter[str]

    @property
    def load(self) -> dict[str, float]:
        """By region: the slots that its sessions need, over those that it offers. At 1 it takes no more."""
        needed, offered = defaultdict[str, float](float), Counter[str]()
        for entry in self.nodes:
            node = entry.node
            needed[node.region] += 0 if entry.lost else entry.sessions if node.draining else node.load * node.capacity
            offered[node.region] += 0 if entry.lost or node.draining else node.capacity
        return {region: needed[region] / slots if slots else 1 for region, slots in offered.items()}


def read_vitals(conn: Connection) -> Vitals:
    running = Counter(
        dict(conn.execute(select(sessions.c.node_id, func.count()).where(is_live).group_by("node_id")).all())
    )
    shown = nodes.c.revoked_at.is_(None) & (nodes.c.lost_at.is_(None) | (nodes.c.lost_at > now() - _LOST_NODES_SHOWN))
    fleet = [
        NodeVitals(
            Node.model_validate(row.record), running[row.id], (now() - row.heard_at).total_seconds(), bool(row.lost_at)
        )
        for row in conn.execute(select(nodes).where(shown).order_by(nodes.c.id))
    ]
    late = now() - _LATE
    born_before = tasks.c.id < f"tsk_{int(late.timestamp() * 1e6):0{_ID_TIME_DIGITS}x}"
    by_kind = select(tasks.c.kind, func.count()).group_by(tasks.c.kind)
    unstarted = by_kind.where((tasks.c.not_before < late) | (tasks.c.not_before.is_(None) & born_before))
    failing = by_kind.where(tasks.c.last_error.is_not(None), tasks.c.attempts >= 3)
    return Vitals(fleet, Counter(dict(conn.execute(unstarted).all())), Counter(dict(conn.execute(failing).all())))


def work_left_on(conn: Connection, node_id: str) -> int:
    """The live sessions and unpulled recordings that would be lost with this node."""
    here = select(func.count()).select_from(sessions).where(sessions.c.node_id == node_id)
    unpulled = here.join(recordings, recordings.c.session_id == sessions.c.id).where(recordings.c.status == "pending")
    return int(conn.execute(select(here.where(is_live).scalar_subquery() + unpulled.scalar_subquery())).scalar_one())
