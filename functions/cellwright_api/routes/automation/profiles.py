from typing import Annotated, cast

from litestar import MediaType, Response, Router, delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from pydantic import TypeAdapter, ValidationError

from cellwright_api.web.access import AnyRequest, TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.profiles import repository
from cellwright_core.workflows.profiles import transfer
from cellwright_protocol.states import MAX_STATE_BYTES
from cellwright_wire.base import Listing, Name
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.profiles import ImportedProfile, Profile, ProfileOptions, StorageState
from cellwright_wire.scopes import Scope


def _name(profile: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(profile)
    except ValidationError:
        raise INVALID_REQUEST("A profile's name is one line of 1 to 200 characters.") from None


@get(opt=needs(Scope.PROFILES_USE))
async def list_profiles(
    plane: ThePlane, caller: TheCaller, page: ThePage, name: FromQuery[str | None] = None
) -> Listing[Profile]:
    """`name` finds the id of a profile whose name cannot be in a path, such as one with a slash."""
    return await plane.db.read(repository.list_profiles, caller.workspace_id, name and _name(name), page)


@post(opt=needs(Scope.PROFILES_USE))
async def create_profile(plane: ThePlane, caller: TheCaller, data: JSONBody[ProfileOptions]) -> Profile:
    """An empty profile, or the one that has this name already."""
    return (await plane.db.write(repository.ensure_profile, caller.workspace_id, data.name)).describe()


@get("/{profile:str}", opt=needs(Scope.PROFILES_USE))
async def get_profile(plane: ThePlane, caller: TheCaller, profile: FromPath[str]) -> Profile:
    """By its name or its id."""
    return (await plane.db.read(repository.get_profile, caller.workspace_id, _name(profile))).describe()


@delete("/{profile:str}", opt=needs(Scope.PROFILES_USE))
async def delete_profile(plane: ThePlane, caller: TheCaller, profile: FromPath[str]) -> None:
    await transfer.delete_profile(plane, caller, _name(profile))


@put("/{profile:str}/storage_state", opt=needs(Scope.PROFILES_USE), request_max_body_size=MAX_STATE_BYTES // 2)
async def import_profile(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    profile: FromPath[str],
    merge: Annotated[bool, QueryParameter(description="Keep the cookies and origins that the file lacks.")] = False,
) -> ImportedProfile:
    """Makes or replaces the profile from a Playwright `storage_state`, a JSON list of cookies, or a cookies.txt."""
    return await transfer.import_state(plane, caller, _name(profile), await request.body(), merge=merge)


@get("/{profile:str}/storage_state", opt=needs(Scope.PROFILES_EXPORT))
async def export_profile(plane: ThePlane, caller: TheCaller, profile: FromPath[str]) -> StorageState:
    """The profile's logins, unsealed, as a Playwright `storage_state` file."""
    file = await transfer.export_state(plane, caller, _name(profile))
    return cast(StorageState, Response(file, media_type=MediaType.JSON))


ROUTES = [
    Router(
        "/v1/profiles",
        route_handlers=[list_profiles, create_profile, get_profile, delete_profile, import_profile, export_profile],
        tags=["profiles"],
    )
]
