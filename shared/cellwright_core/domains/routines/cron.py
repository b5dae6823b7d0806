"""When a cron expression is next due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from cellwright_wire.errors import INVALID_REQUEST

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_tick(cron: str, timezone: str, after: datetime) -> datetime:
    """As in Debian: a time of day that the clocks skip is due as they jump, and one that they repeat is due once."""
    fields = _SHORTHANDS.get(cron.lower(), cron).split()
    if len(fields) != 5:
        raise INVALID_REQUEST("cron: give five fields: minute, hour, day of the month, month and day of the week")
    try:
        for local in CronSim(" ".join(fields), after.astimezone(ZoneInfo(timezone))):
            # Asked during a repeated hour, it can answer with that hour's first pass.
            if (tick := local.astimezone(UTC)) > after:
                return tick
    except (CronSimError, ValueError) as error:
        raise INVALID_REQUEST(f"cron: {str(error).lower()}") from None
    raise INVALID_REQUEST("cron: that time never comes")


def next_ticks(cron: str, timezone: str, after: datetime, count: int) -> list[datetime]:
    return [after := next_tick(cron, timezone, after) for _ in range(count)]
