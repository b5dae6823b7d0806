from litestar import Router, delete, get, post
from litestar.params import FromPath, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.keys import repository, service
from cellwright_wire.base import Listing
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.scopes import Scope


@post()
async def create_key(plane: ThePlane, caller: TheCaller, data: JSONBody[KeyOptions]) -> NewApiKey:
    """Makes a key with no more rights than the caller's."""
    return await plane.db.write(service.delegate_key, caller, data)


@get()
async def list_keys(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[ApiKey]:
    """Those that the caller made, or with workspace:manage all of them."""
    return await plane.db.read(repository.list_keys, caller, page)


@delete("/{key_id:str}", status_code=200)
async def revoke_key(plane: ThePlane, caller: TheCaller, key_id: FromPath[str]) -> ApiKey:
    """Revokes a key at once, along with its tickets, its open sockets and every key made from it."""
    return await service.change_keys(plane.db, plane.directory, service.revoke_key, caller, key_id)


ROUTES = [
    Router("/v1/keys", route_handlers=[create_key, list_keys, revoke_key], tags=["keys"], opt=needs(Scope.KEYS_MANAGE))
]
