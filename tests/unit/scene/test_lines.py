import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import camera, result_with, scene, walk

GATE = {"name": "gate", "points": [[320, 100], [320, 380]], "inside": [600, 0]}


def totals(tmp_path, results, line=GATE, **more):
    *_, last = scene(tmp_path, line=[line], **more).read(results)
    return last.lines["gate"]


@pytest.mark.parametrize("rate", [5, 12, 30])
def test_streams_in_opposite_directions_do_not_cancel(tmp_path, rate):
    def heads(t):
        rightwards = [(250 - 45 * n + 60 * t, 200 + n) for n in range(5)]
        return rightwards + [(400 + 50 * n - 55 * t, 216 + n) for n in range(3)]

    assert totals(tmp_path, walk(heads, 5, rate)) == (5, 3)


def test_direction_depends_on_inside_alone(tmp_path):
    def crossing(**changes):
        return totals(tmp_path, walk(lambda t: [(250 + 60 * t, 200)], 2), GATE | changes)

    assert crossing() == crossing(points=GATE["points"][::-1]) == (1, 0)
    assert crossing(inside=[0, 0]) == (0, 1)


def test_only_the_segment_counts(tmp_path):
    assert totals(tmp_path, walk(lambda t: [(250 + 60 * t, y) for y in (90, 390)], 2)) == (0, 0)


def test_going_in_and_coming_back_counts_both(tmp_path):
    assert totals(tmp_path, walk(lambda t: [(320 - 70 * np.cos(t), 200)], 6.3)) == (1, 1)


def test_a_slow_person_and_one_who_is_hidden_at_the_line_are_counted(tmp_path):
    def heads(t):
        return [(285 + 8 * t, 150), (200 + 40 * t, 300)]

    assert totals(tmp_path, walk(heads, 11, missed=lambda t: [False, abs(t - 3) < 0.4])) == (2, 0)


def test_two_people_in_one_peak_are_two_crossings(tmp_path):
    assert totals(tmp_path, walk(lambda t: [(250 + 60 * t, y) for y in (200, 203)], 2)) == (2, 0)


def test_a_crowd_that_sways_on_a_line_for_a_minute_adds_nothing(tmp_path):
    rng = np.random.default_rng(0)
    homes = np.mgrid[280:370:20, 120:380:20].reshape(2, -1).T + rng.normal(0, 2, (65, 2))
    phases, paces = rng.uniform(0, 6, (65, 2)), rng.uniform(1, 3, (65, 2))

    def heads(t):
        return homes + (6, 2) * np.sin(phases + paces * t)

    assert totals(tmp_path, walk(heads, 60, missed=lambda _: rng.random(65) < 0.1)) == (0, 0)


def test_with_a_floor_the_line_is_crossed_by_feet(tmp_path):
    seen, metres = camera(), [[-3, 8], [3, 8], [3, 16], [-3, 16]]
    line = {"name": "gate", "points": seen([(-2, 12), (2, 12)]), "inside": seen([(0, 14)])[0]}
    floor = {"image": seen(metres), "metres": metres}

    def crossing(end):
        return totals(
            tmp_path, walk(lambda t: seen([(0, 7 + t)], up=1.6), end - 7), line, floor=floor
        )

    assert (crossing(11.5), crossing(13)) == ((0, 0), (1, 0))


def test_a_gap_gives_no_number_and_the_totals_go_on_after_it(tmp_path):
    places = [(0.2 * n, 280 + 10 * n) for n in range(8)] + [(3, 200), (3.2, 200)]
    frames = [result_with([(x, 200)], n, time) for n, (time, x) in enumerate(places)]
    readings = list(scene(tmp_path, line=[GATE]).read(frames))
    assert [each.lines["gate"] for each in readings[-3:]] == [(1, 0), None, (1, 0)]
    assert [each.crossed for each in readings[-2:]] == [{}, {"gate": (0, 0)}]


@pytest.mark.parametrize("rate", [4, 5, 7, 10, 25])
def test_uneven_steps_at_three_frames_a_second_lose_nobody(tmp_path, rate):
    frames = np.ceil(np.arange(20) * rate / 3).astype(int)  # as --fps 3 takes them
    results = [result_with([(230 + 30 * n / rate, 200)], n, n / rate) for n in frames]
    assert all(each.lines["gate"] for each in scene(tmp_path, line=[GATE]).read(results))
    assert totals(tmp_path, results) == (1, 0)


@settings(max_examples=12)
@given(st.floats(0, 2 * np.pi), st.floats(-60, 60), st.booleans())
def test_a_line_at_any_angle_counts_a_person_once_and_in_one_frame(
    tmp_path_factory, angle, offset, is_reversed
):
    along, inward = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    middle = np.array([320, 240])
    ends = (middle + np.outer([1, -1] if is_reversed else [-1, 1], 100 * along)).tolist()
    line = {"name": "gate", "points": ends, "inside": (middle + 50 * inward).tolist()}
    results = walk(lambda t: [middle + offset * along + 50 * (t - 1) * inward], 2, rate=5)
    readings = list(scene(tmp_path_factory.mktemp("s"), line=[line]).read(results))
    assert readings[-1].lines["gate"] == (1, 0)
    assert [each.crossed["gate"] for each in readings if any(each.crossed["gate"])] == [(1, 0)]
