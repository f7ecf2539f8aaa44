"""What the names that recorders give to files and folders say: the time, and the camera."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path, PurePath
from typing import NamedTuple

YEAR_FIRST = r"(?<!\d)(?P<year>20\d\d)[-_./]?(?P<month>0[1-9]|1[0-2])[-_./]?(?P<day>[0-2]\d|3[01])"
YEAR_LAST = r"(?<!\d)(?P<one>\d\d?)(?P<mark>[-_.])(?P<other>\d\d?)(?P=mark)(?P<year>20\d\d)"
BETWEEN = r"(?P<between>[-_.T ]|, | - | at |__|--)?"
TIME = (
    r"(?P<hour>[01]\d|2[0-3]|\d(?=[.:]\d\d[.:]))(?P<colon>[-_.:h]?)(?P<minute>[0-5]\d)"
    r"(?:(?:(?P=colon)|m)(?P<second>[0-5]\d)"
    r"(?P<fraction>\d{3}|\.\d{1,6}|(?<=-\d\d)-\d{6})?)?(?!\d)"
    r"(?:\s?(?P<half>[ap]m)(?![a-z]))?"
    # A bare minus sign more often leads to an end time or a number, so it needs a real offset.
    r"(?P<offset>Z(?![a-z])|[ _]?(?:GMT|UTC)(?:[+-]\d\d?(?:[.:]?[0-5]\d)?)?"
    r"|\+[01]\d[.:]?[0-5]\d|(?(second)-(?:0[1-9]|1[01]):?[03]0(?!\d)|$))?"
)
IN_A_NAME = [re.compile(date + BETWEEN + TIME, re.IGNORECASE) for date in (YEAR_FIRST, YEAR_LAST)]
UNIX_TIME = re.compile(r"(?<![^\W_])(?P<seconds>1[4-9]\d{8})(?P<fraction>\d{3}|\.\d+)?(?![^\W_])")
# Under a date's folder. Other digits, as in IMG_1234, are only a number.
TIME_ALONE = re.compile(
    r"(?<!\d)(?:(?=\d\d([-_.:])\d\d\1\d\d|\d{6}-\d{6})|^(?=\d{6}|\d\d[-_.:h]\d\d$))" + TIME,
    re.IGNORECASE,
)
FRIGATE = re.compile(r"/(20\d\d-\d\d-\d\d/\d\d)/[^/]+/(\d\d\.\d\d)$")  # in UTC
PIXEL_PHONE = "PXL_"  # which names its videos in UTC
MESSENGERS = ("WhatsApp ", "signal-")  # which name a video by when it was sent
MAX_FOLDER_DEPTH = 5  # how far above a file its date may be
# A year with its month, or a date with what Synology, Xiaomi or Axis add; and then what follows.
DATE_FOLDERS = re.compile(
    r"(?<=/)(?:20\d\d[-_./]?(?:0[1-9]|1[0-2])(?:[-_./]?\d\d(?:[AP]M|[-_T ]?\d\d|_\d{6}_\w+)?)?"
    r"|\d\d?[-_.]\d\d?[-_.]20\d\d)/"
)
WITHIN_A_DATE = re.compile(r"\d\d|dav|mp4")  # an hour, or Dahua's kind of file
CHANNEL = re.compile(r"(?<![a-z])(?:ch|channel|cam|camera)[ _-]?0*(\d{1,2})(?![\d.:])", re.I)


class NamedTime(NamedTuple):
    """The time in a file's name."""

    time: datetime  # with no zone, unless the name gives one
    precision: float  # seconds: the true time may be this much later
    before: str = ""  # the rest of the name
    after: str = ""
    may_be_a_number: bool = False  # as 0002 or 000002 may

    @property
    def channel(self) -> str | None:
        """The number of the recorder's camera, if the name has one."""
        found = CHANNEL.search(f"{self.before}/{self.after}")
        return found and found[1]


def _offset(text: str) -> timezone:
    parts = re.search(r"([+-])(\d\d?)[.:]?(\d\d)?$", text)
    if not parts:
        return UTC
    offset = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timezone(offset if parts[1] == "+" else -offset)


def _named_time(year: str, month: str, day: str, found: re.Match[str]) -> NamedTime | None:
    """Puts a date with a match of `TIME`. None if there is no such day."""
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    fraction = float("." + found["fraction"].lstrip(".-")) if found["fraction"] else 0
    before, after = found.string[: found.start()], found.string[found.end() :]
    try:
        zone = _offset(found["offset"] or "") if found["offset"] or before == PIXEL_PHONE else None
        time = datetime(int(year), int(month), int(day), hour, int(found["minute"]), tzinfo=zone)
    except ValueError:
        return None
    time += timedelta(seconds=int(found["second"] or 0) + fraction)
    precision = 0 if found["fraction"] else 1 if found["second"] else 60
    is_separate = found.groupdict().get("between", "/") not in (None, "T")
    is_bare = is_separate and not (found["colon"] or found["fraction"])
    return NamedTime(time, precision, before, after, may_be_a_number=is_bare and not hour)


def _time_in(path: Path, *, month_first: bool) -> NamedTime | None:
    name = path.stem
    year_first, year_last = (pattern.search(name) for pattern in IN_A_NAME)
    if name.startswith(MESSENGERS):
        return None
    if year_first:
        return _named_time(year_first["year"], year_first["month"], year_first["day"], year_first)
    if year_last:
        if year_last["mark"] == ".":  # as in Europe
            month_first = False
        elif year_last["half"] or year_last["between"] == ", ":  # as UniFi writes it
            month_first = True
        order = ("one", "other") if month_first else ("other", "one")
        return _named_time(year_last["year"], year_last[order[0]], year_last[order[1]], year_last)
    if unix := UNIX_TIME.search(name):
        seconds = float(f"{unix['seconds']}.{(unix['fraction'] or '0').lstrip('.')}")
        time = datetime.fromtimestamp(seconds, UTC)
        return NamedTime(time, int(not unix["fraction"]), name[: unix.start()], name[unix.end() :])
    folders = "/".join(["", *path.resolve().parent.parts[-MAX_FOLDER_DEPTH:]])
    if frigate := FRIGATE.search(f"{folders}/{name}"):
        as_one_name = f"{frigate[1].replace('/', 'T')}.{frigate[2]}Z{path.suffix}"
        return _time_in(Path(as_one_name), month_first=False)
    dates = re.findall(YEAR_FIRST, folders)
    time_alone = TIME_ALONE.search(name)
    if not (dates and time_alone):
        return None
    year, month, day = dates[-1]
    return _named_time(year, month, day, time_alone)


def _are_numbered(times: Sequence[NamedTime]) -> bool:
    """Whether what reads as times just after midnight is more likely 0001, 0002 and so on."""
    if not (times and all(each.may_be_a_number for each in times)):
        return False
    numbers = {(each.time.minute * 60 + each.time.second) // each.precision for each in times}
    if len(numbers) > 1:
        return any(number + 1 in numbers for number in numbers)
    return 1 <= min(numbers) <= (9 if times[0].precision > 1 else 1)


def times_in_names(paths: Sequence[Path]) -> list[NamedTime | None]:
    """The time that each of one camera's files is named by, or None.

    A date such as 03-04-2026 is read only if another file shows whether the day comes first.
    """
    day_first, month_first = (
        [_time_in(path, month_first=order) for path in paths] for order in (False, True)
    )
    times = min(day_first, month_first, key=lambda times: times.count(None))
    if day_first.count(None) == month_first.count(None):
        times = [
            one if one == other else None for one, other in zip(day_first, month_first, strict=True)
        ]
    return [None] * len(paths) if _are_numbered(list(filter(None, times))) else times


def camera_of(path: Path, top: Path) -> str:
    """The folders from `top` down to a file, without those that only sort it by time.

    `door/2026-03-14/x.mp4` and `2026-03-14/08/door/x.mp4` are both of "door". "." is `top` itself.
    """
    below = path.relative_to(top).parent.parts
    above = top.resolve().parts[-MAX_FOLDER_DEPTH:]
    text = "/".join(["", *above, *below, ""])
    dates = [range(*found.span()) for found in DATE_FOLDERS.finditer(text)]
    top_ends = place = len("/".join(["", *above, ""]))
    is_dated = any(date.stop >= top_ends for date in dates if date.start < top_ends)
    names = []
    for folder in below:
        if any(place in date for date in dates):
            is_dated = True
        elif not (is_dated and WITHIN_A_DATE.fullmatch(folder)):
            names.append(folder)
        place += len(folder) + 1
    return PurePath(*names).as_posix()
