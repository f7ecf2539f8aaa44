import csv
import json
import re
import runpy
import sys
from dataclasses import replace

import pytest
from mqtt_listener import broker_with_listener
from scenes import box, camera, result_with, scene
from services import Server, eventually

import mopn
from mopn.scene.measures import LINE_IN, MEASURES, ZONE_SPEED

ZONES = [
    {"name": "west", "polygon": box(0, 0, 320, 480)},
    {"name": "east", "polygon": box(320, 0, 640, 480)},
]
GATE = {"name": "gate", "points": [[320, 200], [320, 480]], "inside": [600, 0]}
METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
# A program that declares a measure of each scope, and is otherwise `mopn`.
WITH_NEW_MEASURES = """
import runpy

from mopn.scene.measures import MEASURES, Measure

MEASURES.append(Measure(
    kind="seats", scope="zone", unit="seats", column="{}_seats", label="{} seats", decimals=1,
    value=lambda reading, zone: {"west": 12.5, "east": None}[zone],
))
MEASURES.append(Measure(
    kind="noise", scope="picture", unit="dB", column="noise", label="Noise", decimals=2,
    value=lambda reading, _: 61.25,
))
MEASURES.append(Measure(
    kind="tolls", scope="line", unit="coins", column="{}_tolls", label="{} tolls", decimals=0,
    rollup="sum", value=lambda reading, _: 700, added=lambda reading, _: 2,
))
if __name__ == "__main__":
    runpy.run_module("mopn", run_name="__main__")
"""


@pytest.fixture
def program(tmp_path):
    scene(tmp_path, zone=ZONES, line=[GATE])
    (tmp_path / "extended.py").write_text(WITH_NEW_MEASURES)
    return tmp_path / "extended.py"


@pytest.fixture
def declared(program):
    """The same measures, in this process."""
    released = list(MEASURES)
    runpy.run_path(str(program))
    yield
    MEASURES[:] = released


@pytest.fixture
def listener(processes):
    with broker_with_listener(processes) as listening:
        yield listening


def other_measures(report):
    """The cells of the report's table, by the measure's label."""
    table = re.search(r'id="measures">.*?</thead>(.*?)</table>', report, re.DOTALL)[1]
    rows = re.findall(r"<bdi>(.*)</bdi><td>(.*)", table)
    return {label: cells.split("<td>") for label, cells in rows}


def test_a_reading_lists_its_numbers_in_the_order_of_the_columns(tmp_path):
    def listed(**floor):
        loaded = scene(tmp_path, zone=ZONES[:1], line=[GATE], **floor)
        (reading,) = loaded.read([result_with([(200, 300), (500, 300)])])
        return reading.measurements()

    plain = listed()
    assert [(each.kind, each.name, each.unit, each.rollup) for each in plain] == [
        ("count", "", "people", "mean"),
        ("zone", "west", "people", "mean"),
        ("in", "gate", "people", "sum"),
        ("out", "gate", "people", "sum"),
        ("speed", "west", "px/s", "mean"),
        ("direction", "west", "°", "none"),
    ]
    assert [each.value for each in plain] == pytest.approx([2, 1, 0, 0, None, None])
    on_floor = listed(floor={"image": camera()(METRES), "metres": METRES})
    units = {each.kind: each.unit for each in on_floor}
    assert (units["per_m2"], units["speed"]) == ("people/m²", "m/s")


def test_a_declaration_that_cannot_roll_up_is_refused():
    with pytest.raises(ValueError, match="go together"):
        replace(LINE_IN, added=None)
    with pytest.raises(ValueError, match="a single unit"):
        replace(ZONE_SPEED, stored=True)


def test_a_new_measure_reaches_the_csv_and_the_report(declared, cli, clip, tmp_path):
    rows = cli(
        "count", clip, "--scene", tmp_path / "scene.toml", "--report", tmp_path / "r.html"
    ).rows
    assert list(rows[-1])[:11] == [
        *("frame", "time", "count", "west", "east", "gate_in", "gate_out"),
        *("west_speed", "west_direction", "east_speed", "east_direction"),
    ]
    assert list(rows[-1].items())[11:] == [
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


@pytest.mark.parametrize("name", ["Noise", "west_seats"])
def test_a_new_measures_columns_are_reserved(declared, tmp_path, name):
    with pytest.raises(mopn.MopnError, match=f"zone 2.*{name}' is repeated"):
        scene(tmp_path, zone=[ZONES[0], ZONES[1] | {"name": name}])


def test_a_new_measure_reaches_everything_that_is_served(
    program, processes, listener, loops, tmp_path
):
    (tmp_path / "site.toml").write_text(
        f'[mqtt]\nhost = "127.0.0.1"\nport = {listener.port}\n'
        f'[[camera]]\nname = "hall"\nsource = "{loops[1]}"\nscene = "scene.toml"\nfps = 2\n'
    )
    server = Server(
        processes.start(sys.executable, program, "serve", "site.toml", "--port", 0), None
    )
    state = server.until("live")
    eventually(lambda: listener.heard("mopn/hall/problems"))

    assert [list(each.values()) for each in state["measurements"][-4:]] == [
        ["seats", "west", 12.5, "seats", "mean"],
        ["seats", "east", None, "seats", "mean"],
        ["noise", "", 61.25, "dB", "mean"],
        ["tolls", "gate", 700, "coins", "sum"],
    ]
    count = {"kind": "count", "name": "", "value": state["count"]}
    assert state["measurements"][0] == count | {"unit": "people", "rollup": "mean"}

    payloads = [
        listener.heard(f"mopn/hall/{key}")[0] for key in ("seats_west", "noise", "tolls_gate")
    ]
    assert payloads == ["12.5", "61.25", "700"]
    discovery = json.loads(listener.heard("homeassistant/device/mopn_hall/config")[0])
    assert {
        key: (sensor["name"], sensor["unit_of_measurement"], sensor["state_class"])
        for key, sensor in discovery["components"].items()
    } == {
        "count": ("People", "people", "measurement"),
        "alerts": ("Alerts", "alerts", "measurement"),
        "problems": ("Problems", "problems", "measurement"),
        "zone_west": ("west", "people", "measurement"),
        "zone_east": ("east", "people", "measurement"),
        "in_gate": ("gate in", "people", "total_increasing"),
        "out_gate": ("gate out", "people", "total_increasing"),
        "seats_west": ("west seats", "seats", "measurement"),
        "seats_east": ("east seats", "seats", "measurement"),
        "noise": ("Noise", "dB", "measurement"),
        "tolls_gate": ("gate tolls", "coins", "total_increasing"),
    }

    metrics = server.ask("/metrics").text
    assert {
        'mopn_zone_seats{camera="hall",zone="west"} 12.5',
        'mopn_noise{camera="hall"} 61.25',
        'mopn_line_tolls_total{camera="hall",line="gate"} 700.0',
    } <= set(metrics.splitlines())
    assert set(re.findall(r"# TYPE mopn_(\w+)", metrics)) == {
        *("camera_up", "camera_problem", "frames_per_second", "alerts"),
        *("people", "zone_people", "zone_people_per_m2", "crossings_total"),
        *("zone_seats", "noise", "line_tolls_total"),
    }

    def past(file):
        return server.ask(f"/api/cameras/hall/{file}?start={state['time'] - 60}")

    eventually(lambda: past("report.html").ok)
    columns = {name: set(values) - {None} for name, values in past("history").json()["columns"]}
    assert list(columns) == [
        *("count", "east", "west", "gate_in", "gate_out", "gate_seconds"),
        *("east_seats", "west_seats", "noise", "gate_tolls"),
    ]
    assert [columns[name] for name in ("west_seats", "east_seats", "noise")] == [
        {12.5},
        set(),
        {61.25},
    ]
    assert {total % 2 for total in columns["gate_tolls"]} == {0}
    assert max(columns["gate_tolls"]) < 700
    downloaded = csv.DictReader(past("history.csv").text.splitlines())
    assert {row["noise"] for row in downloaded} == {"", "61.25"}
    reported = other_measures(past("report.html").text)
    assert reported["west seats"] == ["seats", "12.5", "12.5", ""]
    assert reported["Noise"] == ["dB", "61.25", "61.25", ""]
    assert int(reported["gate tolls"][-1]) >= 2
