"""A replica's settings, beyond those that it shares with jobs workers."""

from pathlib import Path

from pydantic import Field, SecretStr

from cellwright_core.infra.settings import PlaneSettings


class ApiSettings(PlaneSettings):
    host: str = Field("127.0.0.1", description="The address that a replica listens on.")
    port: int = Field(8700, description="The port that a replica listens on.")
    metrics_token: SecretStr | None = Field(
        None, description="The bearer token that Prometheus must send to read `/metrics`."
    )
    drain_file: Path | None = Field(
        None, description="While this file exists, the replica fails its health checks and serves all else as usual."
    )
    body_timeout_s: float = Field(
        30, gt=0, description="How long a request's body may stall before the reply is 408 `request_timeout`."
    )
    keepalive_s: float = Field(
        20, gt=0, description="How long a socket or an event stream may be silent before it is sent a keepalive."
    )
