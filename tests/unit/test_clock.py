"""Time zones, starts, and intervals on a local clock."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from clocks import CHANGES, moment
from hypothesis import given
from hypothesis import strategies as st

from mopn.clock import Interval, RecordingClock, local_time, parse_start, time_zone
from mopn.errors import UsageError

BERLIN = ZoneInfo("Europe/Berlin")


def starts(length, zone, first, last):
    spans = Interval.parse(length).spans(moment(first), moment(last), ZoneInfo(zone))
    return [local_time(span.start, ZoneInfo(zone)).isoformat("T", "minutes")[11:] for span in spans]


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
        ("America/Havana", "2026-03-08", 23),  # it has no midnight
        ("America/Havana", "2026-11-01", 25),  # it has two
        ("America/Santiago", "2026-04-04", 25),
        ("Asia/Kathmandu", "2026-03-29", 24),
    ],
)
def test_a_day_is_as_long_as_the_clocks_make_it(zone, day, hours):
    noon = datetime.fromisoformat(f"{day}T12:00").replace(tzinfo=ZoneInfo(zone)).timestamp()
    start, end = Interval.parse("1d").around(noon, ZoneInfo(zone))
    assert (end - start) / 3600 == hours
    assert {str(local_time(each, ZoneInfo(zone)).date()) for each in (start, end - 1)} == {day}


def test_a_repeated_hour_comes_twice_and_a_skipped_one_never():
    autumn = "Europe/Berlin", "2026-10-25T01:30+02:00", "2026-10-25T04:00+01:00"
    assert starts("1h", *autumn) == ["01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00"]
    assert starts("2h", *autumn) == ["00:00+02:00", "02:00+02:00"]
    spring = "Europe/Berlin", "2026-03-29T01:30+01:00", "2026-03-29T04:00+02:00"
    assert starts("30m", *spring) == ["01:30+01:00", "03:00+02:00", "03:30+02:00"]
    assert starts("2h", *spring) == ["00:00+01:00", "03:00+02:00"]


def test_hours_are_those_of_the_local_clock_and_weeks_begin_on_monday():
    india = "Asia/Kolkata", "2026-03-14T08:10+05:30", "2026-03-14T09:10+05:30"
    assert starts("1h", *india) == ["08:00+05:30", "09:00+05:30"]
    week = Interval.parse("7d").around(moment("2026-03-14T08:00+01:00"), BERLIN)
    assert week.start == moment("2026-03-09T00:00+01:00")


@given(
    st.sampled_from(CHANGES),
    st.sampled_from(["30s", "15m", "45m", "1h", "90m", "2h", "3h", "1d", "7d"]),
    st.floats(-3, 1),
)
def test_intervals_tile_time_and_every_moment_of_one_finds_it(change, length, lead):
    (zone, when), interval = change, Interval.parse(length)
    first = when + lead * interval.seconds
    spans = list(interval.spans(first, first + 4 * interval.seconds, zone))
    assert spans[0].start <= first < spans[0].end
    assert all(earlier.end == later.start for earlier, later in pairwise(spans))
    for span in spans:
        inside = span.start, (span.start + span.end) / 2, span.end - 0.001
        assert {interval.around(each, zone) for each in inside} == {span}
        shown = local_time(span.start, zone)
        is_round = not (shown.hour * 3600 + shown.minute * 60 + shown.second) % interval.seconds
        assert is_round or span.start == when


@pytest.mark.parametrize("text", ["", "15", "0m", "-1h", "1.5h", "7m", "25h", "1M", "999d"])
def test_a_bad_interval_is_refused(text):
    with pytest.raises(UsageError, match="interval"):
        Interval.parse(text)


def test_footage_time_runs_on_evenly_while_the_clocks_go_back():
    clock = RecordingClock(parse_start("2026-10-25 01:59:59.5", BERLIN), BERLIN)
    assert clock.iso(0.54) == "2026-10-25T02:00:00.040+02:00"
    assert clock.iso(3600.54) == "2026-10-25T02:00:00.040+01:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2026-03-29T02:30", "the clocks went forward"),
        ("2026-10-25T02:30", r"2026-10-25T02:30:00\+02:00 or 2026-10-25T02:30:00\+01:00"),
        ("14/03/2026", "year first"),
        ("2026-03-14+01:00", "cannot read"),
        ("2026-02-30 08:00", "cannot read"),
        ("9999-12-31T23:59", "year"),
    ],
)
def test_a_start_that_names_no_one_moment_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_start(text, BERLIN)


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("2026-03-14", "00:00"),
        ("2026-03-14 8:15", "08:15"),
        ("2026-03-14T08.15", "08:15"),
        ("2026-03-14 08-15", "08:15"),
        ("2026-03-14_08-15-30", "08:15:30"),
        ("2026/03/14  08:15:30,25", "08:15:30.25"),
        ("20260314081530", "08:15:30"),
        ("2026-03-14 8pm", "20:00"),
        ("2026-03-14 12:15 AM", "00:15"),
        ("2026-03-14 08:15 UTC", "09:15"),
        ("2026-03-14T08:15-05", "14:15"),
        ("2026-03-14 08:15 GMT+5:30", "03:45"),
    ],
)
def test_a_start_is_read_as_people_type_it(text, local):
    assert parse_start(text, BERLIN) == moment(f"2026-03-14T{local}+01:00")


@given(st.datetimes(datetime(1972, 1, 1), datetime(2100, 1, 1)), st.integers(-1439, 1439))
def test_any_datetime_with_an_offset_is_read_back(time, minutes):
    time = time.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    assert {parse_start(text, BERLIN) for text in (str(time), time.isoformat())} == {
        time.timestamp()
    }


def test_an_interval_is_read_as_people_type_it():
    texts = ["30 sec", "15min", "15 minutes", "1H", "2hrs", "1 Day", "1w"]
    assert [Interval.parse(text).seconds for text in texts] == [
        30,
        900,
        900,
        3600,
        7200,
        86400,
        604800,
    ]


@pytest.mark.parametrize(
    ("name", "hours"), [("GMT+1", 1), ("utc-5", -5), ("+1", 1), ("UTC+05:30", 5.5), ("+0545", 5.75)]
)
def test_an_offset_is_read_as_people_type_it(name, hours):
    assert local_time(0, time_zone(name)).utcoffset() == timedelta(hours=hours)


def test_a_starts_own_offset_outranks_the_zone():
    assert parse_start("2026-10-25T00:30Z", BERLIN) == moment("2026-10-25T02:30+02:00")


def test_a_zone_is_a_name_or_an_offset():
    assert time_zone("europe/berlin") == BERLIN
    assert local_time(0, time_zone("-03:30")).isoformat() == "1969-12-31T20:30:00-03:30"
    for wrong, hint in [
        ("Tokyo", "Asia/Tokyo"),
        ("Europe", "Europe/"),
        ("../x", "Europe/Berlin"),
        ("CEST", "Europe/"),
    ]:
        with pytest.raises(UsageError, match=hint):
            time_zone(wrong)
