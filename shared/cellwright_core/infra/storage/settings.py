"""Where objects are kept: R2, or any S3 API, if that is fully configured, and else a folder."""

from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from cellwright_core.infra.settings import EnvSettings
from cellwright_wire.errors import ErrorCode

_BAD_SETTINGS = ErrorCode("bad_settings", 500)
_R2 = ("r2_endpoint", "r2_bucket", "r2_access_key_id", "r2_secret_access_key")


class StorageSettings(EnvSettings):
    storage_dir: Path = Field(
        Path("/var/lib/cellwright/storage"),
        description="The folder for recordings and profiles when there is no bucket. All replicas and jobs workers "
        "must share it. `cellwright up` puts it in its data folder.",
    )
    r2_endpoint: str | None = Field(
        None,
        pattern=r"^https?://",
        description="The endpoint of R2 or another S3 API, such as `https://ACCOUNT.r2.cloudflarestorage.com`. Set it "
        "together with the bucket and both keys. If only some of the four are set, start-up fails.",
    )
    r2_bucket: str | None = Field(None, description="The bucket's name.")
    r2_access_key_id: str | None = Field(None, description="The id of the bucket's access key.")
    r2_secret_access_key: SecretStr | None = Field(None, description="The secret of the bucket's access key.")
    r2_region: str = Field("auto", description="The bucket's region, for S3 servers that check it.")
    backup_days: int = Field(
        30,
        ge=1,
        le=36_500,
        description="How long after a backup a replaced profile version is kept, if that backup names it. `cellwright "
        "backup` reads this setting.",
    )

    @model_validator(mode="after")
    def _all_of_r2_or_none(self) -> Self:
        missing = [f"CELLWRIGHT_{name.upper()}" for name in _R2 if getattr(self, name) is None]
        if 0 < len(missing) < len(_R2):
            raise _BAD_SETTINGS(f"R2 is only partly configured. Also set {', '.join(missing)}, or unset the rest.")
        return self
