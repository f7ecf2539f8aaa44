import json

import numpy as np
import pytest
from footage import save
from hypothesis import given
from hypothesis import strategies as st
from scenes import box, result_of, scene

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


@given(st.lists(st.floats(0, 20), max_size=80), st.sampled_from([0, 1, 3]))
def test_every_start_has_one_end(values, seconds):
    names = [each.event for each in events(values, seconds=seconds)]
    assert names == ["start", "end"] * (len(names) // 2)


def test_events_are_json_lines_and_one_that_is_still_on_ends_with_the_footage(cli, clip, tmp_path):
    zone = {"name": 'Süd "1"', "polygon": box(0, 0, 640, 480)}
    alerts = [{"zone": zone["name"], "above": 2, "seconds": 1}, {"above": 500}]
    scene(tmp_path, zone=[zone], alert=alerts)
    outcome = cli(
        "count", clip, "--scene", tmp_path / "scene.toml", "--events", tmp_path / "e.jsonl"
    )
    written = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
    assert [
        (each["event"], each["zone"], each["frame"], each["cut_short"]) for each in written
    ] == [
        ("start", zone["name"], 10, False),
        ("end", zone["name"], 19, True),
    ]
    assert written[0]["value"] == pytest.approx(float(outcome.rows[10]["count"]), abs=0.01)
    assert "Alert started at 0:00:01.0" in outcome.err


def test_seconds_need_times(cli, plaza, tmp_path):
    scene(tmp_path, alert=[{"above": 2, "seconds": 1}])
    image = save(tmp_path / "a.png", plaza.picture(5))
    assert cli("count", image, "--scene", tmp_path / "scene.toml").refused(
        "needs frames with times"
    )
