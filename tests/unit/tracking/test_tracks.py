from dataclasses import replace

import numpy as np
import pytest
from scenes import box, camera, result_with, scene, walk

from mopn.datasets.targets import density_target

EVERYWHERE = [{"name": "all", "polygon": box(0, 0, 640, 480)}]
GATE = {"name": "gate", "points": [[320, 100], [320, 380]], "inside": [600, 0]}


def places_by_id(reading):
    return dict(zip(reading.tracks.ids.tolist(), reading.tracks.places.tolist(), strict=True))


def test_an_id_stays_with_its_person_while_rows_change(tmp_path):
    def heads(t):
        return [(100 + 20 * t, 150 + 60 * t), (400, 330 - 60 * t)]

    results = walk(heads, 3, missed=lambda t: [1 < t < 1.5, False])
    readings = list(scene(tmp_path, zone=EVERYWHERE).read(results))
    assert (readings[0].tracks.ids.tolist(), readings[-1].tracks.ids.tolist()) == ([1, 2], [2, 1])
    assert all(sorted(each.tracks.ids) == [1, 2] for each in readings)
    assert readings[13].tracks.hidden_seconds == pytest.approx([0, 0.3])
    last = places_by_id(readings[-1])
    assert [*last[1], *last[2]] == pytest.approx(np.ravel(heads(3)), abs=1)


def test_no_id_is_used_again_after_a_gap(tmp_path):
    results = [result_with([(200, 200)], n, time) for n, time in enumerate([0, 0.1, 5, 5.1])]
    readings = scene(tmp_path, zone=EVERYWHERE).read(results)
    assert [each.tracks.ids.tolist() for each in readings] == [[1], [1], [], [2]]


def test_places_are_in_the_scenes_pixels(tmp_path):
    (reading,) = scene(tmp_path, (1280, 960), zone=EVERYWHERE).read([result_with([(200, 100)])])
    assert reading.tracks.places[0] == pytest.approx((400, 200), abs=1)
    assert reading.tracks.metres is None


def test_metres_have_the_users_own_origin_and_end_at_the_horizon(tmp_path):
    to_pixels = camera(6, 12)
    corners = np.array([[-3, 14], [3, 14], [3, 24], [-3, 24]])
    origin = np.array([500_000, 5_000_000])
    floor = {"image": to_pixels(corners), "metres": (corners + origin).tolist()}
    in_the_sky = (320, 30)
    result = result_with([in_the_sky, *to_pixels([(1, 16)], up=1.6)])
    (reading,) = scene(tmp_path, zone=EVERYWHERE, floor=floor).read([result])
    assert np.isnan(reading.tracks.metres[0]).all()
    assert reading.tracks.metres[1] - origin == pytest.approx((1, 16), abs=0.15)


@pytest.mark.parametrize("working_size", [(480, 352), (960, 736)])
@pytest.mark.parametrize("change_at", [20, 24, 27])
def test_a_change_of_working_size_loses_nobody(tmp_path, working_size, change_at):
    """The person crosses at frame 24, slowly, so the travel before the change is needed."""

    def heads(t):
        return np.array([(279 + 17 * t, 200)])

    def resized(result):
        places = heads(result.time) * working_size / (640, 480)
        return replace(
            result,
            working_size=working_size,
            density=density_target(places, working_size, 4, 4),
            flow=None if result.frame == change_at else result.flow,
        )

    results = [each if each.frame < change_at else resized(each) for each in walk(heads, 8)]
    readings = list(scene(tmp_path, line=[GATE], zone=EVERYWHERE).read(results))
    assert all(each.tracks.ids.tolist() == [1] for each in readings)
    assert readings[change_at].tracks.places == pytest.approx(heads(change_at / 10), abs=1)
    assert readings[change_at].zones["all"].speed == pytest.approx(17, rel=0.1)
    assert readings[-1].lines["gate"] == (1, 0)
