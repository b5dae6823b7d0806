from litestar import get

from cellwright_api.web.access import ThePerson, ThePlane
from cellwright_core.workflows.fleet.nodes import list_fleet
from cellwright_wire.base import Listing
from cellwright_wire.errors import FORBIDDEN
from cellwright_wire.fleet import FleetNode


@get("/v1/fleet", tags=["fleet"])
async def get_fleet(plane: ThePlane, person: ThePerson) -> Listing[FleetNode]:
    """Every node, with its load and last heartbeat. For an operator's web session."""
    if not person.user.operator:
        raise FORBIDDEN("Only an operator sees the fleet.")
    return Listing(data=await plane.db.read(list_fleet, plane.settings))


ROUTES = [get_fleet]
