"""`cellwright fleet`: the render nodes."""

import asyncio
import json as jsonlib
import time
from functools import partial

from cyclopts import App

from cellwright.cli.failure import CommandError
from cellwright_cli.operator import DataDir, on_plane
from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.plane import Plane
from cellwright_core.workflows.fleet.health import NodeVitals, read_vitals, work_left_on
from cellwright_core.workflows.fleet.losses import remove_node
from cellwright_core.workflows.fleet.moves import move_sessions
from cellwright_wire.errors import UnavailableError

_RESTART_S = 30

app = App(name="fleet", help="List, drain and remove render nodes.")


@app.command(name="list")
def list_nodes(*, data_dir: DataDir = None, json: bool = False) -> None:
    """Each node's load and last heartbeat."""
    fleet = on_plane(data_dir, lambda plane: plane.db.read(read_vitals)).nodes
    if json:
        print(jsonlib.dumps([_describe(entry) for entry in fleet]))
        return
    for entry in fleet:
        print(
            "{id:20} {region:10} {mode:7} {state:9} {sessions}/{capacity}  heard {silent_s} s ago".format(
                **_describe(entry)
            )
        )


@app.command
def drain(node_id: str, *, wait: bool = False, move: bool = False, data_dir: DataDir = None) -> None:
    """Give a node no new sessions. Those that it has go on.

    Parameters
    ----------
    wait
        Return only when it has no session left, and has handed over every recording.
    move
        Move its sessions to other nodes, each between two of its steps, and then wait. Their pages are loaded again.
    """

    async def work(plane: Plane) -> None:
        await _set_draining(plane, node_id, "PUT")
        if move:
            await move_sessions(plane, node_id, partial(print, flush=True))
        while (left := await plane.db.read(work_left_on, node_id)) and (wait or move):
            await asyncio.sleep(0.5)
        print(f"{node_id} is draining, with {left} sessions and recordings left.")

    on_plane(data_dir, work)


@app.command
def undrain(node_id: str, *, data_dir: DataDir = None) -> None:
    """Let a node take sessions again."""
    on_plane(data_dir, lambda plane: _set_draining(plane, node_id, "DELETE"))
    print(f"{node_id} takes sessions again.")


@app.command
def remove(node_id: str, *, revoke: bool = False, data_dir: DataDir = None) -> None:
    """Declare a node gone without waiting. Its durable sessions sleep, and the others end as node_lost.

    Parameters
    ----------
    revoke
        Refuse every credential with this id from now on, as for a host that was broken into.
    """
    on_plane(data_dir, lambda plane: remove_node(plane, node_id, revoke=revoke))
    print(f"{node_id} is removed.")


async def _set_draining(plane: Plane, node_id: str, method: str) -> None:
    """A node that is restarting, as it does in an upgrade, is waited for."""
    deadline = time.monotonic() + _RESTART_S
    while node := await plane.db.read(find_node, node_id):
        try:
            await plane.nodes.call(node, method, "/draining", timeout_s=10)
            return
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.5)
    raise CommandError(f"No node {node_id} is up. `cellwright fleet list` shows them.")


def _describe(entry: NodeVitals) -> dict[str, object]:
    state = "lost" if entry.lost else "draining" if entry.node.draining else "up"
    facts = entry.node.model_dump(include={"id", "region", "mode", "capacity", "endpoint"})
    return facts | {"state": state, "sessions": entry.sessions, "silent_s": round(entry.silent_s)}
