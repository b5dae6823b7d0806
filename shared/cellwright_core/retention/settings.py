from pydantic import Field

from cellwright_core.settings import EnvSettings


class RetentionSettings(EnvSettings):
    session_history_days: int = Field(90, ge=1, le=36_500, description="How long a closed session's row is kept.")
