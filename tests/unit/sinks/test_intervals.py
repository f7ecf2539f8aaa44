"""Interval rows, against the rows of the frames that they are made of."""

from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
from clocks import CHANGES, moment
from hypothesis import given
from hypothesis import strategies as st
from scenes import result_of

from mopn.clock import Interval, RecordingClock
from mopn.scene import measures
from mopn.scene.readings import Crossings, Reading, ZoneReading
from mopn.scene.rows import as_dict
from mopn.sinks.intervals import IntervalRows

EMPTY = result_of(np.zeros((1, 1), np.float32))


def readings_at(times, step, clock, seed=0):
    random, total = np.random.default_rng(seed), 0
    for frame, time in enumerate(times):
        people, entered = int(random.integers(50)), int(random.integers(3))
        problem = "covered" if seed and random.random() < 0.2 else None
        is_tracked = not seed or random.random() < 0.8
        total += entered * is_tracked
        result = replace(EMPTY, frame=frame, time=time, count=people, problem=problem)
        yield Reading(
            replace(result, rate=1 / step, recording_clock=clock),
            zones={"hall": ZoneReading(people / 2, None, None, None)},
            lines={"door": Crossings(total, 0) if is_tracked else None},
            crossed={"door": Crossings(entered, 0)} if is_tracked else {},
        )


def interval_rows(readings, interval):
    rows = []
    table = SimpleNamespace(add=lambda cells: rows.append(as_dict(cells)), close=lambda: None)
    sink = IntervalRows(table, interval, readings[0])
    for reading in readings:
        sink.write(None, reading)
    sink.close()
    return rows


@given(
    change=st.sampled_from(CHANGES),
    length=st.sampled_from(["30s", "15m", "1h", "2h", "1d"]),
    lead=st.floats(0, 3),
    stretches=st.lists(st.tuples(st.integers(6, 40), st.integers(3, 60)), min_size=1, max_size=4),
    seed=st.integers(1, 99),
)
def test_interval_rows_agree_with_the_frames_rows(change, length, lead, stretches, seed):
    (zone, when), interval = change, Interval.parse(length)
    step, numbers = interval.seconds / 20, []
    for frames, gap in stretches:
        first = numbers[-1] + gap if numbers else 0
        numbers += range(first, first + frames)
    clock = RecordingClock(when - lead * interval.seconds, zone)
    readings = list(readings_at([number * step for number in numbers], step, clock, seed))
    frames, rows = [reading.row() for reading in readings], interval_rows(readings, interval)

    assert all(earlier["end"] == later["start"] for earlier, later in pairwise(rows))
    total = placed = 0
    for row in rows:
        start, end = moment(row["start"]), moment(row["end"])
        inside = [frame for frame in frames if start <= moment(frame["clock"]) < end]
        seen = [frame for frame in inside if not frame["problem"]]
        placed += len(inside)
        for column in ("count", "hall"):
            values = [frame[column] for frame in seen]
            assert row[column] == (pytest.approx(fmean(values), abs=1e-3) if seen else None)
            assert row[f"{column}_peak"] == max(values, default=None)
        totals = [frame["door_in"] for frame in inside if frame["door_in"] is not None]
        assert row["door_in"] == (totals[-1] - total if totals else None)
        total += row["door_in"] or 0
        spans = [(moment(each["clock"]), step) for each in frames if not each["problem"]]
        covered = sum(max(0, min(end, at + lasts) - max(start, at)) for at, lasts in spans)
        assert row["seconds"] == pytest.approx(covered if seen else 0, abs=0.01)
    assert placed == len(frames)


def test_a_new_measure_gets_a_column_by_its_rollup(monkeypatch):
    dwell = replace(
        measures.ZONE_COUNT,
        kind="dwell",
        column="{}_dwell",
        value=lambda reading, _: {1: 10, 3: 20}.get(reading.result.frame),
    )
    monkeypatch.setattr(measures, "MEASURES", [*measures.MEASURES, dwell])
    rows = interval_rows(list(readings_at(range(10), 1, None)), Interval(5))
    assert [list(row.items())[-1] for row in rows] == [("hall_dwell", 15), ("hall_dwell", None)]


def test_a_camera_that_is_slower_than_it_says_has_no_gaps():
    rows = interval_rows(list(readings_at(range(0, 120, 5), 0.04, None)), Interval(60))
    assert [row["seconds"] for row in rows] == [60, 60]


def test_a_gap_of_years_gets_no_rows():
    assert len(interval_rows(list(readings_at([0, 1e8], 1, None)), Interval(1))) == 2
