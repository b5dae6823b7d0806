"""A replica's settings, beyond those that it shares with jobs workers."""

from pydantic import Field

from cellwright_core.settings import PlaneSettings


class ApiSettings(PlaneSettings):
    host: str = "127.0.0.1"
    port: int = 8700
    keepalive_s: float = Field(20, gt=0, description="Silence after which a socket or a stream is sent something.")
