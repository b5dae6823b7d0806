from functools import cache

from pydantic import Field

from cellwright_core.infra.settings import EnvSettings


class WebhookSettings(EnvSettings):
    webhook_timeout_s: float = Field(15, gt=0, le=60, description="How long one attempt at a delivery may take.")
    webhook_retry_s: list[float] = Field(
        [5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400],
        description="The pause before each retry of a delivery. The defaults add up to a little over three days.",
    )
    webhook_disable_after_s: float = Field(
        5 * 86_400, gt=0, description="An endpoint is disabled once it has failed for this long with no success."
    )
    webhook_log_days: int = Field(30, ge=1, description="How long the log of deliveries is kept.")
    max_webhooks: int = Field(20, ge=1, description="How many webhook endpoints one workspace may have.")


@cache
def webhook_settings() -> WebhookSettings:
    return WebhookSettings()
