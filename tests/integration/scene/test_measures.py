import runpy

import pytest
from new_measures import ZONES, other_measures, write_program
from scenes import scene

from mopn.scene.measures import MEASURES


@pytest.fixture
def declared(tmp_path):
    """The new measures, in this process."""
    released = list(MEASURES)
    runpy.run_path(str(write_program(tmp_path)))
    yield
    MEASURES[:] = released


def test_a_new_measure_reaches_the_csv_and_the_report(
    declared, fake_engines, cli, marked_clip, tmp_path
):
    rows = cli(
        "count", marked_clip, "--scene", tmp_path / "scene.toml", "--report", tmp_path / "r.html"
    ).rows
    assert list(rows[-1])[:11] == [
        *("frame", "time", "count", "west", "east", "gate_in", "gate_out"),
        *("west_speed", "west_direction", "east_speed", "east_direction"),
    ]
    assert list(rows[-1].items())[11:] == [
        ("problem", ""),
        ("west_seats", "12.5"),
        ("east_seats", ""),
        ("noise", "61.25"),
        ("gate_tolls", "700"),
    ]
    assert other_measures((tmp_path / "r.html").read_text("utf-8")) == {
        "west seats": ["seats", "12.5", "12.5", ""],
        "Noise": ["dB", "61.25", "61.25", ""],
        "gate tolls": ["coins", "", "", str(2 * len(rows))],
    }


@pytest.mark.parametrize(("name", "value"), [("noise", "61.25"), ("west_seats", "12.5")])
def test_a_zone_keeps_its_column_when_a_new_measure_has_its_name(
    declared, fake_engines, cli, marked_clip, tmp_path, name, value
):
    scene(tmp_path, zone=[ZONES[0], ZONES[1] | {"name": name}])
    first = cli("count", marked_clip, "--scene", tmp_path / "scene.toml").rows[0]
    assert (first[name], first[f"{name}_2"]) == ("2.000", value)
