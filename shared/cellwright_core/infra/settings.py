"""Settings of replicas and jobs workers, from `CELLWRIGHT_*` variables."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from cellwright_wire.errors import CONFLICT


class EnvSettings(BaseSettings):
    """Base of every group of settings. A domain that has its own keeps them in its folder."""

    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", env_ignore_empty=True, hide_input_in_errors=True)


class PlaneSettings(EnvSettings):
    database_url: SecretStr = Field(description="The URL of the SQLite or Postgres database.")
    database_pool_size: int = Field(
        5, ge=1, description="How many database connections each replica or jobs worker may open."
    )
    redis_url: SecretStr = Field(description="The URL of Redis. It must not evict keys, and it needs no persistence.")
    secret: SecretStr = Field(
        min_length=32, description="Signs tickets and node credentials. It must have 32 characters or more."
    )

    kms_url: str = Field(description="The URL of the key service.")
    kms_token: SecretStr = Field(
        description="The bearer token with which replicas and jobs workers call the key service."
    )
    kms_fingerprint: str | None = Field(
        None, description="The SHA-256 of the key service's TLS certificate, to which connections are pinned."
    )

    public_url: str | None = Field(
        None,
        description="The origin in the URLs that Cellwright hands out. Without it, a session's URLs use the origin "
        "that was called. Links for signing in never take their origin from a request: they need this "
        "setting or CELLWRIGHT_SELF_URL.",
    )
    self_url: str | None = Field(
        None,
        description="The origin in links when there is no public URL. `cellwright up` sets it to its first replica.",
    )
    allow_insecure_transport: bool = Field(
        False, description="Allow plain HTTP between services off loopback, which is otherwise refused. It is logged."
    )
    allow_egress: list[str] = Field(
        [], description="Private hosts or networks that webhooks, and fetches of OAuth client metadata, may reach."
    )
    closed_ports: list[int] = Field(
        [], description="Ports of Cellwright's own, which stay closed even if CELLWRIGHT_ALLOW_EGRESS covers them."
    )

    create_wait_s: float = Field(
        3, ge=0, le=60, description="How long a request to create a session waits for a free slot."
    )
    heartbeat_interval_s: float = Field(2, gt=0, description="How often each node sends a heartbeat.")
    node_lost_after_s: float = Field(60, gt=0, description="How long a node may be silent before it is declared lost.")
    log_level: str = Field("info", description="The lowest level that is logged.")

    def console_url(self, page: str) -> str:
        """Never on a request's Host header, with which a stranger could have a link mailed to their own site."""
        origin = self.public_url or self.self_url
        if origin is None:
            raise CONFLICT("Links need this server's address. The operator must set CELLWRIGHT_PUBLIC_URL.")
        return f"{origin.rstrip('/')}/console/{page}"
