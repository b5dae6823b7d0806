from functools import cache

from pydantic import Field

from cellwright_core.plane import Plane
from cellwright_core.settings import EnvSettings
from cellwright_wire.errors import CONFLICT


class AccountSettings(EnvSettings):
    signup_open: bool = False
    max_workspaces_per_user: int = Field(5, ge=1)
    web_session_days: int = Field(14, ge=1)
    self_url: str | None = Field(None, description="The origin in links where there is no public one.")
    client_address_header: str | None = Field(None, description="Where the proxy in front puts the client's address.")


@cache
def account_settings() -> AccountSettings:
    return AccountSettings()


def console_url(plane: Plane, page: str) -> str:
    """Never on a request's Host header, with which a stranger could have a link mailed to their own site."""
    origin = plane.settings.public_url or account_settings().self_url
    if origin is None:
        raise CONFLICT("Links need this server's address. The operator must set CELLWRIGHT_PUBLIC_URL.")
    return f"{origin.rstrip('/')}/console/{page}"
