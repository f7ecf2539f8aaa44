from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scenes import result_of

from mopn.scene.alerts import AlertMonitor
from mopn.scene.schema import Alert


def events(values, rate=2, **changes):
    monitor = AlertMonitor(Alert(**{"above": 10, "seconds": 3} | changes), 1)
    steps = [
        monitor.advance(result_of(np.zeros(1), n, n / rate), value)
        for n, value in enumerate(values)
    ]
    return [each for each in [*steps, monitor.cut_short()] if each]


def test_a_threshold_must_be_held():
    assert events([5] + [12] * 6 + [5] * 9) == []
    start, end = events([5] + [12] * 6 + [14] + [5] * 9)
    assert (start.event, start.since, start.time) == ("start", 0.5, 3.5)
    assert (end.event, end.time, end.peak, end.cut_short) == ("end", 6.5, 14, False)


def test_a_count_that_hovers_around_the_threshold_is_one_event():
    hovering = 10 + np.random.default_rng(0).normal(0.3, 1, 3000)
    assert [each.event for each in events([*hovering, *[4] * 50], rate=10)] == ["start", "end"]


def test_one_spike_and_a_long_stay_just_under_the_threshold_is_no_event():
    assert events([11] + [9.9] * 20 + [11, 9.9]) == []


def test_an_outage_breaks_the_hold_and_a_slow_camera_does_not():
    def starts(times):
        monitor = AlertMonitor(Alert(above=10, seconds=100), 1)
        return [time for time in times if monitor.advance(result_of(np.zeros(1), 0, time), 12)]

    assert (starts([0, 1, 2, 500, 501]), starts([0, 60, 120, 180])) == ([], [120])


def test_clear_sets_where_it_ends():
    assert events([12] * 8 + [7] * 20, clear=6)[-1].cut_short


def story(*stretches):
    """Each stretch is a number of seconds, a value, a problem and a sight."""
    monitor = AlertMonitor(Alert(above=10), 1)
    frames = [frame for seconds, *frame in stretches for _ in range(seconds)]
    told = [
        monitor.advance(replace(result_of(np.zeros(1), n, n), problem=problem, sight=sight), value)
        for n, (value, problem, sight) in enumerate(frames)
    ]
    return [(n, event.happened) for n, event in enumerate(told) if event]


def test_no_alert_clears_while_a_problem_may_be_on_its_way():
    crowded, doubt = (1, 12, None, "clear"), (9, 0, None, "doubtful")
    assert story(crowded, doubt, (5, 0, "frozen", "lost")) == [
        (0, "started"),
        (10, "was cut short"),
    ]
    assert story(crowded, doubt, (5, 0, None, "clear")) == [(0, "started"), (12, "ended")]


def test_a_brief_problem_neither_starts_nor_ends_an_alert():
    assert story((1, 12, "blurred", "doubtful"), (1, 0, None, "clear")) == []
    crowded = (1, 12, None, "clear")
    assert story(crowded, (2, 0, "covered", "doubtful"), crowded) == [(0, "started")]


@given(st.lists(st.floats(0, 20), max_size=80), st.sampled_from([0, 1, 3]))
def test_every_start_has_one_end(values, seconds):
    names = [each.event for each in events(values, seconds=seconds)]
    assert names == ["start", "end"] * (len(names) // 2)
