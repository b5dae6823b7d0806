"""The durable side of the node registry: each node's last heartbeat."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.settings import PlaneSettings
from cellwright_wire.errors import UNAUTHORIZED

_UNLESS_LOST = select(nodes.c.record).where(nodes.c.id == bindparam("id"), nodes.c.lost_at.is_(None))


def record_heartbeat(conn: Connection, node: Node) -> None:
    values = {"record": node.model_dump(exclude={"pools"}), "heard_at": now(), "lost_at": None}
    statement = upsert(conn, nodes).values(id=node.id, **values)
    statement = statement.on_conflict_do_update(index_elements=["id"], set_=values, where=nodes.c.revoked_at.is_(None))
    if conn.execute(statement.returning(nodes.c.id)).first() is None:
        raise UNAUTHORIZED(f"The operator revoked node {node.id}. Give this host a credential with a new id.")


def find_node(conn: Connection, node_id: str) -> Node | None:
    """None once the node is lost."""
    record = conn.scalar(_UNLESS_LOST, {"id": node_id})
    return None if record is None else Node.model_validate(record)


def known_nodes(conn: Connection, *, silent_since: datetime | None = None) -> list[tuple[Node, datetime]]:
    """Nodes that are not lost, each with the time of its last heartbeat."""
    query = select(nodes.c.record, nodes.c.heard_at).where(nodes.c.lost_at.is_(None))
    if silent_since is not None:
        query = query.where(nodes.c.heard_at < silent_since)
    return [(Node.model_validate(record), heard_at) for record, heard_at in conn.execute(query)]


def alive_seconds(settings: PlaneSettings, heard_at: datetime) -> float:
    """How much longer a node is offered new sessions, if it says no more."""
    return 3 * settings.heartbeat_interval_s + 2 - (now() - heard_at).total_seconds()
