"""How a report divides and names time: by frames, from the footage's start, or by a local clock."""

import math
from collections.abc import Iterator
from datetime import datetime, tzinfo

from mopn.clock import DAY, HOUR, MINUTE, Interval, Stretch, local_time, moments_at

TOLERANCE = 1e-6  # seconds, so that a time on a boundary falls into the stretch that it begins
DASH = "\N{EN DASH}"
MAX_TICKS = 8.5  # a day of 25 hours still has one every three
MAX_SHORT_ROWS = 30  # of under an hour each
MAX_HOURLY_ROWS = 49  # two days, over which the clocks may go back


def _plural(number: float, noun: str) -> str:
    return noun if number == 1 else f"{number:,.0f} {noun}s"


class ElapsedTime:
    """Seconds from the footage's first frame. The other scales are variants of it."""

    # Of buckets. Each is made of whole ones of the width before.
    widths: tuple[float, ...] = (
        *(0.04, 0.2, 1, 5, 10, 30),
        *(minutes * MINUTE for minutes in (1, 5, 15, 30)),
        *(HOUR, DAY),  # with anything between, days and nights would make a long chart a blot
    )
    tick_widths: tuple[float, ...] = (
        *widths[2:-1],
        *(hours * HOUR for hours in (3, 6, 12)),
        *(days * DAY for days in (1, 2, 7, 14, 28, 56, 91, 182, 364)),
    )

    def around(self, time: float, width: float) -> Stretch:
        """The stretch of a width that holds a time."""
        number = (time + TOLERANCE) // width
        return Stretch(round(number * width, 2), round((number + 1) * width, 2))

    def stretches(self, period: Stretch, width: float) -> Iterator[Stretch]:
        """The whole stretches that hold a period, in order."""
        time = period.start
        while time < period.end - TOLERANCE:
            stretch = self.around(time, width)
            yield stretch
            time = stretch.end

    def row_width(self, length: float) -> float:
        """The width of a table's rows, for a period of this length."""
        short = (1, 5, 10, 30, MINUTE, 5 * MINUTE, 15 * MINUTE)
        long = HOUR if length <= MAX_HOURLY_ROWS * HOUR else DAY
        return next((width for width in short if length / width <= MAX_SHORT_ROWS), long)

    def ticks(self, period: Stretch) -> list[tuple[float, str]]:
        """A few round times in a period, with their names."""
        fitting = (width for width in self.tick_widths if period.length / width <= MAX_TICKS)
        width = next(fitting, self.tick_widths[-1])
        times = [each.start for each in self.stretches(period, width) if each.start >= period.start]
        every = math.ceil(period.length / width / MAX_TICKS)  # over 1 only for many years
        return [(time, self._tick(time, width)) for time in times[::every]]

    def _tick(self, time: float, width: float) -> str:
        return self.moment(time)

    def moment(self, time: float, precision: float = 1) -> str:
        """Names a time that is known to within `precision` seconds."""
        minutes, seconds = divmod(int(time + TOLERANCE), MINUTE)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def row_name(self, row: Stretch) -> tuple[str, str]:
        """The heading that a row comes under, which may be empty, and its own name."""
        return "", self.moment(row.start)

    def stretch_name(self, stretch: Stretch) -> str:
        """Names a row or a bucket, so that it needs no heading."""
        return f"from {self.moment(stretch.start)}"

    def period_name(self, period: Stretch) -> str:
        return f"{self.duration(period.length)} of footage"

    def explanation(self, period: Stretch) -> str:
        return "Times are from the start of the footage"

    def width_name(self, width: float) -> str:
        """What follows "each": hour, or 15 minutes."""
        for unit, noun in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second")):
            if width >= unit:
                return _plural(width / unit, noun)
        return f"{width:g} seconds"

    def duration(self, seconds: float) -> str:
        """A length of time, in its two largest units."""
        if (seconds := round(seconds)) < HOUR:
            parts = zip(divmod(seconds, MINUTE), ("min", "s"), strict=True)
        elif seconds < 2 * DAY:
            parts = zip(divmod(round(seconds / MINUTE), 60), ("h", "min"), strict=True)
        else:
            parts = zip(divmod(round(seconds / HOUR), 24), ("days", "h"), strict=True)
        words = (f"{number:,}\N{NO-BREAK SPACE}{unit}" for number, unit in parts if number)
        return " ".join(words) or "under 1\N{NO-BREAK SPACE}s"


class FrameNumbers(ElapsedTime):
    """For images without times."""

    widths = tick_widths = tuple(step * 10**power for power in range(9) for step in (1, 5))

    def row_width(self, length: float) -> float:
        return next(width for width in self.widths if length / width <= MAX_SHORT_ROWS)

    def _tick(self, time: float, width: float) -> str:
        return f"{time:,.0f}"

    def moment(self, time: float, precision: float = 1) -> str:
        return f"frame {time:.0f}"

    def stretch_name(self, stretch: Stretch) -> str:
        return self.moment(stretch.start) if stretch.length == 1 else super().stretch_name(stretch)

    def period_name(self, period: Stretch) -> str:
        return self.duration(period.length)

    def explanation(self, period: Stretch) -> str:
        return "The images have no times, so they are numbered from 0"

    def width_name(self, width: float) -> str:
        return _plural(width, "frame")

    def duration(self, seconds: float) -> str:
        return "1 frame" if seconds == 1 else _plural(seconds, "frame")


def _long_date(time: datetime) -> str:
    return f"{time:%A} {time.day} {time:%B %Y}"


class LocalTime(ElapsedTime):
    """Unix times, on the clocks of a time zone."""

    def __init__(self, zone: tzinfo):
        self.zone = zone
        self.names_years = False  # in every date, and not only in the period's name

    def at(self, time: float) -> datetime:
        return local_time(time + TOLERANCE, self.zone)

    def around(self, time: float, width: float) -> Stretch:
        if width <= MINUTE:  # these are the same in every zone
            return super().around(time, width)
        return Interval(int(width)).around(time + TOLERANCE, self.zone)

    def _date(self, time: float) -> str:
        local = self.at(time)
        return f"{local:%a} {local.day} {local:%b}" + (f" {local.year}" if self.names_years else "")

    def _time_of_day(self, time: float, precision: float) -> str:
        """Where the clocks went back and showed a time twice, it has the zone's name too."""
        local = self.at(time)
        text = f"{local:%H:%M:%S}" if precision < MINUTE else f"{local:%H:%M}"
        return f"{text} {local:%Z}" if len(moments_at(local, self.zone)) > 1 else text

    def _tick(self, time: float, width: float) -> str:
        local = self.at(time)
        if width > 28 * DAY:
            return f"{local:%b %Y}"
        if width >= DAY or time == self.around(time, DAY).start:
            return f"{local.day} {local:%b}"
        return self._time_of_day(time, width)

    def moment(self, time: float, precision: float = 1) -> str:
        if precision >= HOUR:
            return self.stretch_name(Stretch(time, time + precision))
        return f"{self._date(time)}, {self._time_of_day(time, precision)}"

    def row_name(self, row: Stretch) -> tuple[str, str]:
        local = self.at(row.start)
        if row.length > 2 * DAY:
            return f"{local:%Y}", f"{local:%B}"
        if row == self.around(row.start, DAY):
            return f"{local:%B %Y}", f"{local:%a} {local.day}"
        return _long_date(local), self._time_of_day(row.start, row.length)

    def stretch_name(self, stretch: Stretch) -> str:
        if stretch.length > 2 * DAY:
            return f"{self.at(stretch.start):%B %Y}"
        day = self._date(stretch.start)
        if stretch == self.around(stretch.start, DAY):
            return day
        start, end = (self._time_of_day(time, stretch.length) for time in stretch)
        return f"{day}, {start}{DASH}{end}"

    def period_name(self, period: Stretch) -> str:
        first, last = (_long_date(self.at(time)) for time in _first_and_last(period))
        if all(self.around(time, DAY).start == time for time in map(round, period)):
            return first if first == last else f"{first} to {last}"
        precision = MINUTE if period.length >= 10 * MINUTE else 1
        start, end = (self._time_of_day(round(time), precision) for time in period)
        if first == last:
            return f"{first}, {start} to {end}"
        return f"{first}, {start} to {_long_date(self.at(round(period.end)))}, {end}"

    def explanation(self, period: Stretch) -> str:
        first, last = (f"{self.at(time):%z}" for time in _first_and_last(period))
        offsets = [f"UTC{each[:3]}:{each[3:]}" for each in dict.fromkeys((first, last))]
        if str(self.zone).startswith("UTC"):
            return f"Times are in {self.zone}"
        return f"Local time in {self.zone} ({', then '.join(offsets)})"


def _first_and_last(period: Stretch) -> tuple[float, float]:
    return period.start, max(period.start, period.end - 1)
