import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from scenes import SIZE, box, camera, result_of, result_with, scene, walk

from mopn.scene.floor import project
from mopn.scene.zones import coverage

METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
points = st.tuples(st.floats(-50, 700), st.floats(-50, 530))


@given(st.lists(points, min_size=3, max_size=6))
def test_coverage_is_the_exact_area_of_any_polygon(corners):
    polygon = shapely.Polygon(corners)
    assume(polygon.is_valid)
    shares = coverage(polygon, SIZE, (40, 30))
    x, y = np.meshgrid(np.arange(40) * 16, np.arange(30) * 16)
    exact = shapely.area(shapely.intersection(shapely.box(x, y, x + 16, y + 16), polygon)) / 256
    assert shares == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("floor", [None, (6, 30), (4, 12), (9, 70)])
@given(x=st.floats(100, 540), y=st.floats(200, 400))
def test_zones_that_tile_the_picture_add_up_to_the_total(tmp_path_factory, floor, x, y):
    tiles = [[[0, 0], [x, y], [640, 0], [640, 480], [0, 480]], [[0, 0], [640, 0], [x, y]]]
    entries = {"zone": [{"name": f"z{n}", "polygon": tile} for n, tile in enumerate(tiles)]}
    if floor:
        entries["floor"] = {"image": camera(*floor)(METRES), "metres": METRES}
    density = np.random.default_rng(0).random((60, 80), np.float32)
    (reading,) = scene(tmp_path_factory.mktemp("s"), **entries).read([result_of(density)])
    assert sum(zone.count for zone in reading.zones.values()) == pytest.approx(
        density.sum(), abs=0.01
    )


def test_ignored_regions_leave_the_total_the_zones_and_the_heads(tmp_path):
    zones = [{"name": "left", "polygon": box(0, 0, 320, 480)}]
    posters = [{"polygon": box(50, 50, 150, 150)}, {"polygon": box(80, 80, 160, 160)}]
    seen = result_with([(100, 100), (200, 300), (500, 300)])
    (reading,) = scene(tmp_path, zone=zones, ignore=posters).read([seen])
    assert (reading.result.count, reading.zones["left"].count) == pytest.approx((2, 1))
    assert sorted(reading.result.heads[:, 0]) == pytest.approx([200, 500], abs=1)


def test_a_scene_scales_to_the_source_and_every_frame_has_its_own_reading(tmp_path):
    zones = [{"name": "corner", "polygon": box(0, 0, 400, 300)}]
    frames = [result_with([(150, 100), (250, 100)], size=(320, 240)), result_with([], 1, 0.1)]
    readings = scene(tmp_path, (1280, 960), zone=zones).read(frames)
    assert [each.zones["corner"].count for each in readings] == pytest.approx([1, 0])


@pytest.mark.parametrize("view", [(6, 30, 700), (3.5, 15, 500), (20, 50, 1100)])
def test_heads_are_brought_down_to_the_floor(tmp_path, view):
    seen, zone = camera(*view), [[-1.5, 11], [1.5, 11], [1.5, 15], [-1.5, 15]]
    inside, outside = [(-1, 13), (0, 13), (1, 13)], [(0, 8.5), (0, 22), (2.5, 13)]
    far_from_the_origin = (np.array(METRES)[:, ::-1] + (500_000, 5_000_000)).tolist()
    floor = {"image": seen(METRES), "metres": far_from_the_origin}
    loaded = scene(tmp_path, zone=[{"name": "a", "polygon": seen(zone)}], floor=floor)
    (reading,) = loaded.read([result_with(seen(inside + outside, up=1.6))])
    assert loaded.geometry.floor.camera_height == pytest.approx(view[0], rel=0.02)
    assert reading.zones["a"].per_m2 == pytest.approx(3 / 12, rel=0.03)


@given(st.floats(4, 30), st.floats(20, 60), st.floats(500, 1100), st.floats(0, 2 * np.pi))
def test_any_camera_is_found_from_its_floor(tmp_path_factory, height, pitch, focal, turn):
    seen, middle = camera(height, pitch, focal), (0, height / np.tan(np.radians(pitch)))
    corners = np.array(box(-1, -1, 1, 1)) * height / 6
    surveyed = corners @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    floor = {"image": seen(corners + middle), "metres": surveyed.tolist()}
    found = scene(tmp_path_factory.mktemp("s"), floor=floor).geometry.floor
    assert found.camera_height == pytest.approx(height, rel=0.05)
    heads = project(found.feet_to_heads, np.array(floor["image"]))
    assert heads == pytest.approx(np.array(seen(corners + middle, up=1.6)), abs=5)


def test_an_ignored_region_is_no_part_of_a_zones_area(tmp_path):
    seen = camera()
    entries = {
        "zone": [{"name": "a", "polygon": seen(METRES)}],
        "ignore": [{"polygon": box(0, 0, 320, 480)}],
    }
    loaded = scene(tmp_path, floor={"image": seen(METRES), "metres": METRES}, **entries)
    (reading,) = loaded.read([result_with(seen([(-1, 12), (1, 12)], up=1.6))])
    assert reading.zones["a"].per_m2 == pytest.approx(1 / 24, rel=0.02)


def test_a_camera_that_looks_straight_down_can_be_given_its_height(tmp_path):
    seen, metres = camera(4, 90, 350), box(-1, -1, 1, 1)
    floor = {"image": seen(metres), "metres": metres, "camera_height": 4}
    loaded = scene(tmp_path, zone=[{"name": "a", "polygon": seen(metres)}], floor=floor)
    (reading,) = loaded.read([result_with(seen([(0.85, 0), (-1.15, 0)], up=1.6))])
    assert reading.zones["a"].per_m2 == pytest.approx(1 / 4, rel=0.02)


def test_speed_and_direction_are_in_pixels_or_with_a_floor_in_metres(tmp_path):
    seen = camera()
    zones = [
        {"name": "near", "polygon": seen(METRES)},
        {"name": "empty", "polygon": box(0, 440, 40, 480)},
    ]
    *_, reading = scene(tmp_path, zone=zones).read(walk(lambda t: [(350 - 30 * t, 200)], 3))
    assert (reading.zones["near"].speed, reading.zones["near"].direction) == pytest.approx(
        (30, 270), abs=2
    )
    assert (reading.zones["empty"].speed, reading.zones["near"].per_m2) == (None, None)
    on_floor = scene(tmp_path, zone=zones, floor={"image": seen(METRES), "metres": METRES})
    *_, reading = on_floor.read(walk(lambda t: seen([(0, 15 - 1.3 * t)], up=1.6), 3))
    assert reading.zones["near"].speed == pytest.approx(1.3, rel=0.12)
    assert reading.zones["near"].direction == pytest.approx(180, abs=5)
