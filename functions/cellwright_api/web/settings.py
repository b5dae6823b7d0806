"""A replica's settings, beyond those that it shares with jobs workers."""

from pathlib import Path

from pydantic import Field, SecretStr

from cellwright_core.infra.settings import PlaneSettings


class ApiSettings(PlaneSettings):
    host: str = "127.0.0.1"
    port: int = 8700
    metrics_token: SecretStr | None = None
    drain_file: Path | None = Field(None, description="While it exists, the health checks fail and all else works.")
    body_timeout_s: float = Field(30, gt=0, description="Silence after which a half-sent body is given up on.")
    keepalive_s: float = Field(20, gt=0, description="Silence after which a socket or a stream is sent something.")
