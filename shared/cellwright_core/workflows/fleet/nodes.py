"""The nodes and their load, from SQL, so that an operator can still look while Redis is away."""

from sqlalchemy import Connection, func, select

from cellwright_core.domains.nodes.repository import alive_seconds
from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.settings import PlaneSettings
from cellwright_wire.fleet import FleetNode


def list_fleet(conn: Connection, settings: PlaneSettings) -> list[FleetNode]:
    load = select(func.count()).where(sessions.c.node_id == nodes.c.id, is_live).scalar_subquery()
    fleet = []
    for row in conn.execute(select(nodes, load.label("load")).order_by(nodes.c.id)):
        node = Node.model_validate(row.record)
        states = {
            "revoked": row.revoked_at,
            "lost": row.lost_at,
            "silent": alive_seconds(settings, row.heard_at) <= 0,
            "draining": node.draining,
        }
        status = next((name for name, holds in states.items() if holds), "up")
        seen = {"status": status, "sessions": row.load, "last_heartbeat_at": row.heard_at}
        fleet.append(FleetNode.model_validate(node.model_dump() | seen))
    return fleet
