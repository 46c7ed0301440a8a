"""Spans of time, and dates without a zone, in nanoseconds."""

from datetime import datetime, timedelta

from harbench.schema.units import SECOND

MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)


def since_epoch(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000


def moment_at(nanoseconds: int, origin: datetime = EPOCH) -> datetime:
    """Rounded down to a microsecond."""
    return origin + timedelta(microseconds=nanoseconds // 1000)
