"""The vault. A credential is named in a path by its id or by its name."""

from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.vault import repository, service
from cellwright_wire.base import Listing
from cellwright_wire.credentials import Credential, CredentialChanges, CredentialOptions
from cellwright_wire.scopes import Scope

_ONE = "/{credential_id:str}"


@post()
async def create_credential(plane: ThePlane, caller: TheCaller, data: JSONBody[CredentialOptions]) -> Credential:
    """Its values can be filled into pages, and never read back."""
    return await service.create_credential(plane.db, plane.secrets, caller, data)


@get(opt=needs(Scope.CREDENTIALS_USE))
async def list_credentials(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Credential]:
    """Names, origins and the names of fields."""
    return await plane.db.read(repository.list_credentials, caller, page)


@get(_ONE, opt=needs(Scope.CREDENTIALS_USE))
async def get_credential(plane: ThePlane, caller: TheCaller, credential_id: FromPath[str]) -> Credential:
    return (await plane.db.read(repository.get_credential, caller, credential_id)).public


@patch(_ONE)
async def change_credential(
    plane: ThePlane, caller: TheCaller, credential_id: FromPath[str], data: JSONBody[CredentialChanges]
) -> Credential:
    return await service.change_credential(plane.db, plane.secrets, caller, credential_id, data)


@delete(_ONE, status_code=200)
async def delete_credential(plane: ThePlane, caller: TheCaller, credential_id: FromPath[str]) -> Credential:
    return await plane.db.write(service.delete_credential, caller, credential_id)


ROUTES = [
    Router(
        "/v1/credentials",
        route_handlers=[create_credential, list_credentials, get_credential, change_credential, delete_credential],
        tags=["vault"],
        opt=needs(Scope.CREDENTIALS_MANAGE),
    )
]
