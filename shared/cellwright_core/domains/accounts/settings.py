from functools import cache

from pydantic import Field

from cellwright_core.infra.settings import EnvSettings


class AccountSettings(EnvSettings):
    signup_open: bool = False
    max_workspaces_per_user: int = Field(5, ge=1)
    web_session_days: int = Field(14, ge=1)
    client_address_header: str | None = Field(None, description="Where the proxy in front puts the client's address.")


@cache
def account_settings() -> AccountSettings:
    return AccountSettings()
