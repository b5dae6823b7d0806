"""Settings of replicas and jobs workers, from `CELLWRIGHT_*` variables."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from cellwright_wire.errors import CONFLICT


class EnvSettings(BaseSettings):
    """Base of every group of settings. A domain that has its own keeps them in its folder."""

    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", env_ignore_empty=True, hide_input_in_errors=True)


class PlaneSettings(EnvSettings):
    database_url: SecretStr
    database_pool_size: int = Field(5, ge=1)
    redis_url: SecretStr
    secret: SecretStr = Field(min_length=32, description="Signs tickets and node credentials.")

    kms_url: str
    kms_token: SecretStr
    kms_fingerprint: str | None = None

    public_url: str | None = Field(None, description="The origin in URLs that we hand out. Default: the one called.")
    self_url: str | None = Field(None, description="The origin in links where there is no public one.")
    allow_insecure_transport: bool = False
    allow_egress: list[str] = Field([], description="Private targets that webhooks may reach.")
    closed_ports: list[int] = Field([], description="The platform's own ports, which nothing may open.")

    create_wait_s: float = Field(3, ge=0, le=60, description="How long a create waits for a free slot.")
    heartbeat_interval_s: float = Field(2, gt=0)
    node_lost_after_s: float = Field(60, gt=0)
    log_level: str = "info"

    def console_url(self, page: str) -> str:
        """Never on a request's Host header, with which a stranger could have a link mailed to their own site."""
        origin = self.public_url or self.self_url
        if origin is None:
            raise CONFLICT("Links need this server's address. The operator must set CELLWRIGHT_PUBLIC_URL.")
        return f"{origin.rstrip('/')}/console/{page}"
