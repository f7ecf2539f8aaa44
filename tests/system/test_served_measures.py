import csv
import json
import re
import sys

import pytest
from mqtt_listener import broker_with_listener
from new_measures import other_measures, write_program
from paths import FROZEN_MODEL
from services import Server, eventually


@pytest.fixture
def listener(processes):
    with broker_with_listener(processes) as listening:
        yield listening


def test_a_new_measure_reaches_everything_that_is_served(processes, listener, loops, tmp_path):
    program = write_program(tmp_path)
    (tmp_path / "site.toml").write_text(
        f'[mqtt]\nhost = "127.0.0.1"\nport = {listener.port}\n'
        f'[[camera]]\nname = "hall"\nsource = "{loops[1]}"\nscene = "scene.toml"\nfps = 2\n'
        f'model = "{FROZEN_MODEL}"\n'
    )
    server = Server(
        processes.start(sys.executable, program, "serve", "site.toml", "--port", 0), None
    )
    state = server.until("live")
    eventually(lambda: listener.heard("mopn/hall/problems"))

    tolls = state["measurements"][-1]["value"]  # of all time: 2 for each frame so far
    assert tolls > 0
    assert tolls % 2 == 0
    assert [list(each.values()) for each in state["measurements"][-4:]] == [
        ["seats", "west", 12.5, "seats", "mean"],
        ["seats", "east", None, "seats", "mean"],
        ["noise", "", 61.25, "dB", "mean"],
        ["tolls", "gate", tolls, "coins", "sum"],
    ]
    count = {"kind": "count", "name": "", "value": state["count"]}
    assert state["measurements"][0] == count | {"unit": "people", "rollup": "mean"}

    payloads = [
        listener.heard(f"mopn/hall/{key}")[0] for key in ("seats_west", "noise", "tolls_gate")
    ]
    assert payloads[:2] == ["12.5", "61.25"]
    assert int(payloads[2]) % 2 == 0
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
    } <= set(metrics.splitlines())
    assert (
        float(re.search(r'mopn_line_tolls_total{camera="hall",line="gate"} (.*)', metrics)[1])
        >= tolls
    )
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
