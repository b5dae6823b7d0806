from functools import cache

from pydantic import Field

from cellwright_core.infra.settings import EnvSettings


class OAuthSettings(EnvSettings):
    oauth_token_ttl_s: int = Field(3600, ge=1, le=86_400, description="How long an OAuth access token lasts.")
    oauth_idle_days: int = Field(
        30, ge=1, le=3650, description="An OAuth grant expires if it is not refreshed for this long."
    )


@cache
def oauth_settings() -> OAuthSettings:
    return OAuthSettings()
