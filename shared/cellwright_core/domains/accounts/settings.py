from functools import cache

from pydantic import Field

from cellwright_core.infra.settings import EnvSettings


class AccountSettings(EnvSettings):
    signup_open: bool = Field(False, description="Whether anyone may sign up for an account.")
    max_workspaces_per_user: int = Field(
        5, ge=1, description="How many workspaces one person may own. Operators have no limit."
    )
    web_session_days: int = Field(
        14, ge=1, description="How long a sign-in to the console lasts, counted from the sign-in."
    )
    client_address_header: str | None = Field(
        None,
        description="The header in which your proxy puts the client's address. Its last entry is used. The Compose "
        "and Terraform deployments set it. Behind a proxy of your own you must set it, or all visitors "
        "share the rate limits of one address.",
    )


@cache
def account_settings() -> AccountSettings:
    return AccountSettings()
