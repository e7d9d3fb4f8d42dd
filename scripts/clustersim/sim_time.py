"""Conversion between simulation time, in seconds since the trace's time zero, and dates."""

import datetime
import re
import zoneinfo
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .errors import InputError
from .result_file import Array

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 604800

# A simulation time as a user specifies it: seconds, a duration such as "3d", or a date.
TimeLike = float | str | datetime.date | datetime.timedelta

# pandas stores timestamps as 64-bit nanoseconds, which overflow in the year 2262.
MAX_UNIX_SECONDS = 9.2e9


def parse_time_zone(name: str) -> datetime.tzinfo:
    """Returns the time zone for `name`: an IANA name, "Z", or an offset: "-03:30" or "UTC+2"."""
    offset_match = re.fullmatch(
        r"(?:UTC|GMT|Z)? *(?:([+-])(\d\d?):?(\d\d)?:?(\d\d)?)?", name, re.I)
    if offset_match:
        sign, *fields = offset_match.groups(default="0")
        hours, minutes, seconds = (int(sign + field) for field in fields)
        return datetime.timezone(datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds))
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        raise InputError(f"time zone {name!r} is not installed; install tzdata") from None


@dataclass(frozen=True)
class Calendar:
    """Maps simulation time to dates, for a trace that has dates."""

    epoch: float  # the trace's time zero, in Unix seconds
    time_zone: datetime.tzinfo

    def to_datetime_index(self, seconds: Array) -> pd.DatetimeIndex:
        """Returns `seconds` as timestamps rounded to milliseconds, with NaT for NaN or overflow."""
        unix_seconds = seconds + self.epoch
        is_valid = np.abs(unix_seconds) < MAX_UNIX_SECONDS
        milliseconds = np.rint(np.where(is_valid, unix_seconds, 0) * 1000).astype(np.int64)
        nanoseconds = milliseconds * 1_000_000
        nanoseconds[~is_valid] = pd.NaT.value
        timestamps = pd.DatetimeIndex(nanoseconds.view("datetime64[ns]"), tz="UTC")
        return timestamps.tz_convert(self.time_zone)

    def to_datetime(self, seconds: float) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.epoch + seconds, self.time_zone)


def parse_time(time: TimeLike, calendar: Calendar | None) -> float:
    """Returns `time` in simulation seconds.

    A date requires `calendar`, and defaults to the calendar's time zone.
    """
    if isinstance(time, (int, float, np.number)):
        return float(time)
    try:
        if not re.match(r"\d{4}[-/]", str(time)):
            return float(pd.Timedelta(time).total_seconds())
        date = pd.Timestamp(time).to_pydatetime()
    except ValueError:
        raise InputError(f"invalid time {time!r}; expected a duration, such as '3d', or a "
                         "date") from None
    if not calendar:
        raise InputError(f"{time} is a date, but the trace has no dates; use a duration, "
                         "such as '3d'")
    unix_seconds = date.replace(tzinfo=date.tzinfo or calendar.time_zone).timestamp()
    return float(unix_seconds) - calendar.epoch
