from litestar import post
from litestar.params import JSONBody

from cellwright_api.web.access import AnyRequest, ThePlane, token_of
from cellwright_core.infra.nodes.records import verify_grant
from cellwright_core.workflows.fleet.heartbeats import take_heartbeat
from cellwright_protocol.nodes import HEARTBEAT_PATH, Heartbeat, Orders


@post(HEARTBEAT_PATH, status_code=200, include_in_schema=False)
async def heartbeat(request: AnyRequest, plane: ThePlane, data: JSONBody[Heartbeat]) -> Orders:
    return await take_heartbeat(plane, verify_grant(plane.signer, token_of(request)), data)


ROUTES = [heartbeat]
