"""Gives a node the extensions of a session that is about to be placed on it. A node cannot read storage."""

from io import BytesIO

from cellwright_core.domains.extensions.repository import extensions_of_session
from cellwright_core.infra.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.workflows.extensions.uploads import load_archive
from cellwright_wire.errors import NotFoundError
from cellwright_wire.sessions import SessionOptions


async def deliver_extensions(plane: Plane, node: Node, workspace_id: str, options: SessionOptions) -> None:
    if not options.extensions:
        return
    for row in await plane.db.read(extensions_of_session, workspace_id, options.extensions):
        path = f"/extensions/{row.id}/{row.upload_id}"
        try:
            await plane.nodes.call(node, "POST", f"{path}/keep")
        except NotFoundError:
            await plane.nodes.call(node, "PUT", path, data=BytesIO(await load_archive(plane, row)))
