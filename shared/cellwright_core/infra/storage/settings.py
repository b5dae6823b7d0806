"""Where objects are kept: R2, or any S3 API, if that is fully configured, and else a folder."""

from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from cellwright_core.infra.settings import EnvSettings
from cellwright_wire.errors import ErrorCode

_BAD_SETTINGS = ErrorCode("bad_settings", 500)
_R2 = ("r2_endpoint", "r2_bucket", "r2_access_key_id", "r2_secret_access_key")


class StorageSettings(EnvSettings):
    storage_dir: Path = Field(Path("/var/lib/cellwright/storage"), description="Replicas and workers must share it.")
    r2_endpoint: str | None = Field(None, pattern=r"^https?://", description="https://ACCOUNT.r2.cloudflarestorage.com")
    r2_bucket: str | None = None
    r2_access_key_id: str | None = None
    r2_secret_access_key: SecretStr | None = None
    r2_region: str = "auto"
    backup_days: int = Field(30, ge=1, le=36_500, description="How long a replaced object is kept for a backup.")

    @model_validator(mode="after")
    def _all_of_r2_or_none(self) -> Self:
        missing = [f"CELLWRIGHT_{name.upper()}" for name in _R2 if getattr(self, name) is None]
        if 0 < len(missing) < len(_R2):
            raise _BAD_SETTINGS(f"R2 is only partly configured. Also set {', '.join(missing)}, or unset the rest.")
        return self
