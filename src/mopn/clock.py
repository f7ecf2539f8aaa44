"""Local time: time zones, a recording's clock, and intervals on a local clock's boundaries.

A moment is Unix time. Python adds to and compares zoned datetimes by their wall clock, which is an
hour out across a change of the clocks, so datetimes are only for reading and for showing.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from mopn.errors import UsageError

MINUTE, HOUR, DAY = 60, 3600, 86400
UNITS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
MAX_INTERVAL_DAYS = 366
FIRST_MONDAY = 4 * DAY  # of Unix time; intervals count from it, so seven days begin on a Monday
YEARS = range(1971, 3000)  # beyond these, some systems cannot convert a time

OFFSET = r"(?:UTC|GMT)? ?(?P<sign>[+-])(?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?"
# Not `fromisoformat`, which takes 08.30 for 08:00:00.3, and 08-15 for an hour and an offset.
START = (
    r"(?P<year>\d{4})(?P<dash>[-/.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:[T_ -]?(?P<hour>\d\d?)(?:(?P<colon>[-.:]?)(?P<minute>\d\d)"
    r"(?:(?P=colon)(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    rf" ?(?P<half>[ap]m)? ?(?P<offset>{OFFSET}|Z|UTC|GMT)?)?"
)
# A capital M may be meant as a month.
LENGTH = r"([0-9]{1,9}) ?(m|(?i:[shdw]|(?:sec|second|min|minute|hr|hour|day|week)s?))"


def time_zone(name: str | None = None) -> tzinfo:
    """The zone with an IANA name such as Europe/Berlin, or an offset such as +05:30.

    Without a name, it is this computer's zone.
    """
    if name is None:
        from tzlocal import get_localzone  # it would slow `mopn --help`

        try:
            return get_localzone()
        except (ZoneInfoNotFoundError, ValueError) as error:
            raise UsageError(
                "cannot tell this computer's time zone: give a timezone, such as Europe/Berlin"
            ) from error
    if offset := re.fullmatch(OFFSET, name, re.IGNORECASE):
        return _fixed_zone(offset)
    names = {each.lower(): each for each in available_timezones()}
    if name.lower() in names:
        return ZoneInfo(names[name.lower()])
    # Only places are suggested: EST is near to CEST, and Etc/GMT+1 is an hour behind UTC.
    places = sorted(each for each in names.values() if "/" in each and "Etc/" not in each)
    names = {key.lower(): each for each in places for key in (each, each.rpartition("/")[2])}
    similar = get_close_matches(name.lower(), names, n=1, cutoff=0.8)
    example = names[similar[0]] if similar else "Europe/Berlin"
    raise UsageError(f"there is no time zone {name!r}: give a name such as {example}")


def _fixed_zone(offset: re.Match[str]) -> tzinfo:
    ahead = timedelta(hours=int(offset["hours"] or 0), minutes=int(offset["minutes"] or 0))
    return timezone(-ahead if offset["sign"] == "-" else ahead)


def local_time(moment: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(moment, zone)


def moments_at(wall_time: datetime, zone: tzinfo) -> list[float]:
    """When the zone's clocks showed a time: never if they skipped it, twice if they went back."""
    first, second = (wall_time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    return [] if first > second else sorted({first, second})


def _read_datetime(text: str) -> datetime:
    found = re.fullmatch(START, " ".join(text.split()), re.IGNORECASE)
    if not found:
        raise ValueError(text)
    fields = ("year", "month", "day", "hour", "minute", "second")
    year, month, day, hour, minute, second = (int(found[name] or 0) for name in fields)
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    microsecond = int(f"{found['fraction'] or '':0<6.6}")
    zone = _fixed_zone(found) if found["offset"] else None
    return datetime(year, month, day, hour, minute, second, microsecond, zone)


def parse_start(text: str, zone: tzinfo) -> float:
    """The moment that a date, year first, and a time name. With no offset, they are the zone's."""
    try:
        start = _read_datetime(text)
    except ValueError:
        raise UsageError(
            f"cannot read the start {text!r}: write it as 2026-03-14T08:00, year first"
        ) from None
    if start.year not in YEARS:
        raise UsageError(f"the start's year must be from {YEARS[0]} to {YEARS[-1]}")
    moments = [start.timestamp()] if start.tzinfo else moments_at(start, zone)
    if not moments:
        raise UsageError(f"there was no {text} in {zone}: the clocks went forward over it")
    if len(moments) > 1:
        choices = " or ".join(local_time(moment, zone).isoformat() for moment in moments)
        raise UsageError(f"{text} came twice in {zone}, as the clocks went back: give {choices}")
    return moments[0]


@dataclass(frozen=True)
class RecordingClock:
    """Turns seconds into the footage into local time."""

    start: float  # the moment of the footage's second 0
    zone: tzinfo

    def at(self, seconds: float) -> datetime:
        return local_time(round(self.start + seconds, 3), self.zone)

    def iso(self, seconds: float) -> str:
        """ISO 8601, to the millisecond, with the offset."""
        return self.at(seconds).isoformat(timespec="milliseconds")


class Stretch(NamedTuple):
    """The times from `start` up to `end`, which is not one of them."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    def overlap(self, other: "Stretch") -> float:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


@dataclass(frozen=True)
class Interval:
    """A length by which time is divided on a local clock: a part of a day, or whole days.

    Where the clocks change, a day has 23 or 25 hours. A repeated hour comes twice if it holds a
    whole interval, and otherwise lengthens the one that it is in.
    """

    seconds: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads a length such as 30s, 15m, 1h or 1d."""
        parts = re.fullmatch(LENGTH, text.strip())
        if not (parts and (seconds := int(parts[1]) * UNITS[parts[2][0].lower()])):
            raise UsageError(f"cannot read the interval {text!r}: write it as 30s, 15m, 1h or 1d")
        if (DAY % seconds and seconds % DAY) or seconds > MAX_INTERVAL_DAYS * DAY:
            raise UsageError(
                f"an interval must divide a day evenly, or be up to {MAX_INTERVAL_DAYS} whole "
                f"days, and {text} is neither"
            )
        return cls(seconds)

    def around(self, moment: float, zone: tzinfo) -> Stretch:
        """The interval that holds a moment."""
        moment = math.floor(moment)
        reach = self.seconds + DAY
        offsets = {_offset(moment + step, zone) for step in (-reach, 0, reach)}
        numbers = {(moment + offset - FIRST_MONDAY) // self.seconds for offset in offsets}
        boundaries = [
            boundary
            for number in {each + step for each in numbers for step in (-1, 0, 1)}
            for boundary in self._boundaries_at(FIRST_MONDAY + number * self.seconds, zone)
        ]
        return Stretch(
            max(each for each in boundaries if each <= moment),
            min(each for each in boundaries if each > moment),
        )

    def spans(self, start: float, end: float, zone: tzinfo) -> Iterator[Stretch]:
        """The whole intervals that hold the moments from `start` up to `end`, in order."""
        while start < end:
            span = self.around(start, zone)
            yield span
            start = span.end

    def _boundaries_at(self, wall_seconds: int, zone: tzinfo) -> list[int]:
        """When intervals begin for a round time on the clock, in seconds as if it were UTC."""
        wall_time = datetime(1970, 1, 1) + timedelta(seconds=wall_seconds)
        moments = [round(moment) for moment in moments_at(wall_time, zone)]
        if not moments:  # it was skipped, so its interval begins with the jump
            near = range(wall_seconds - DAY, wall_seconds + DAY)
            return [near[bisect_left(near, wall_seconds, key=lambda t: t + _offset(t, zone))]]
        return moments if moments[-1] - moments[0] >= self.seconds else moments[:1]


def _offset(moment: int, zone: tzinfo) -> int:
    """The seconds by which the zone's clocks are ahead of UTC."""
    return round((local_time(moment, zone).utcoffset() or timedelta()).total_seconds())
