from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import box, result_with, scene

from mopn.scene.reader import SceneReader

LEFT = {"name": "left", "polygon": box(0, 0, 320, 480)}
RIGHT = {"name": "right", "polygon": box(320, 0, 640, 480)}
CROWDED = {"zone": "left", "above": 2}
ANYBODY = {"above": 0.5}
THREE = [(100, 100), (100, 200), (100, 300)]


class Stream:
    """Frames a second apart, read with a scene that is saved again and again."""

    def __init__(self, folder):
        self._folder = folder
        self._reader = SceneReader(None)
        self._second = 0
        self.events = []

    def save(self, **entries):
        geometry = scene(self._folder, **{"zone": [LEFT]} | entries).geometry
        self.events += self._reader.change_scene(geometry)

    def see(self, heads, seconds=1):
        for _ in range(seconds):
            self._second += 1
            self.events += self._reader.read(result_with(heads, self._second, self._second)).events

    @property
    def story(self):
        return [(event.alert, event.happened) for event in self.events]


@pytest.fixture
def stream(tmp_path):
    running = Stream(tmp_path)
    running.save(alert=[CROWDED])
    running.see([*THREE, (200, 200)])
    return running


@pytest.mark.parametrize(
    "edit",
    [
        {"zone": [RIGHT, LEFT]},
        {"zone": [LEFT | {"polygon": box(0, 0, 300, 480)}]},
        {"ignore": [{"polygon": box(500, 0, 640, 100)}]},
        {"alert": [{"above": 50}, CROWDED]},
        {"alert": [CROWDED | {"zone": "LEFT", "unit": "people", "seconds": 0}]},
    ],
)
def test_an_unchanged_alert_runs_on_with_its_peak_and_its_number(stream, edit):
    stream.save(**{"alert": [CROWDED]} | edit)
    stream.see(THREE, seconds=5)
    stream.see([], seconds=4)
    assert stream.story == [(1, "started"), (1, "ended")]
    assert (stream.events[-1].since, stream.events[-1].peak) == (1, pytest.approx(4))


@pytest.mark.parametrize(
    "edit",
    [
        {"alert": []},
        {"alert": [CROWDED | {"above": 9}]},
        {"zone": [LEFT | {"polygon": RIGHT["polygon"]}]},
        {"ignore": [{"polygon": box(0, 0, 200, 480)}]},
    ],
)
def test_an_edit_never_gives_an_all_clear(stream, edit):
    stream.save(**{"alert": [CROWDED]} | edit)
    stream.see(THREE, seconds=5)
    assert stream.story == [(1, "started"), (1, "was cut short")]


def test_a_save_while_people_leave_does_not_cut_the_alert_short(stream):
    stream.see([])
    stream.save(zone=[LEFT, RIGHT], alert=[CROWDED], ignore=[{"polygon": box(500, 0, 640, 100)}])
    stream.see([], seconds=2)
    assert stream.story == [(1, "started"), (1, "ended")]


def test_a_hold_goes_on_through_a_save(tmp_path):
    stream = Stream(tmp_path)
    for zones in ([LEFT], [LEFT, RIGHT]):
        stream.save(zone=zones, alert=[CROWDED | {"seconds": 5}])
        stream.see(THREE, seconds=3)
    assert [(event.event, event.since, event.time) for event in stream.events] == [("start", 1, 6)]


def test_a_number_is_not_shared_and_goes_back_to_the_place_in_the_file(stream):
    stream.save(alert=[ANYBODY, CROWDED])
    stream.see(THREE)
    stream.see([], seconds=3)
    stream.see(THREE)
    assert [(event.alert, event.above) for event in stream.events if event.event == "start"] == [
        (1, 2),
        (3, 0.5),
        (1, 0.5),
        (2, 2),
    ]


ALERT_LISTS = st.lists(st.sampled_from([CROWDED, ANYBODY, {"above": 1.5}]), max_size=3)


@given(st.lists(st.tuples(ALERT_LISTS, st.integers(0, 3), st.integers(0, 4)), max_size=5))
def test_each_end_has_the_number_of_its_own_start(steps):
    with TemporaryDirectory() as folder:
        stream = Stream(Path(folder))
        for alerts, people, seconds in [*steps, ([], 0, 0)]:
            stream.save(alert=alerts)
            stream.see(THREE[:people], seconds)
    running = {}
    for event in stream.events:
        if event.event == "start":
            assert event.alert not in running
            running[event.alert] = event.above
        else:
            assert running.pop(event.alert) == event.above
    assert not running
