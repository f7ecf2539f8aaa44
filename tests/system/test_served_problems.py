"""A served camera whose picture or scene changes, as its API and a real broker tell it."""

import json
import time
from itertools import count
from types import SimpleNamespace

import markers
import pytest
from cameras import mjpeg_camera
from faults import blurred, covered, paved, walkers
from mqtt_listener import broker_with_listener
from paths import FROZEN_MODEL
from playwright.sync_api import expect
from scenes import box, scene
from services import eventually

from mopn.counting import freezing
from mopn.server.cameras.state import state_of
from mopn.server.service import Service
from mopn.server.site import Site
from mopn.video.images import to_jpeg

ZONE = {"name": "all", "polygon": box(0, 0, 640, 480)}
GATE = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 0]}
ALERT = {"zone": "all", "above": 3}
CROWD = [paved(walkers(step)) for step in range(8)]


@pytest.fixture
def served(processes, fake_engines, tmp_path):
    """A service whose one alert is on."""
    scene(tmp_path, zone=[ZONE], line=[GATE], alert=[ALERT])
    loop = []

    def show(*pictures):
        loop[:] = [to_jpeg(picture, 95) for picture in pictures]

    def jpegs():
        return (loop[step % len(loop)] for step in count())

    show(*CROWD)
    with broker_with_listener(processes) as listener, mjpeg_camera(jpegs, interval=0.25) as url:
        site = Site(
            mqtt={"host": "127.0.0.1", "port": listener.port},
            camera=[{"name": "hall", "source": url, "scene": "scene.toml"}],
        )
        service = Service(site, tmp_path, tmp_path / "data")

        def events():
            messages = map(json.loads, listener.heard("mopn/hall/event"))
            return [(each["event"], each["cut_short"]) for each in messages]

        with service.running():
            eventually(lambda: events() and listener.heard("mopn/hall/zone_all"))
            yield SimpleNamespace(
                show=show,
                events=events,
                heard=listener.heard,
                history=service.history,
                state=lambda: state_of(service.cameras["hall"]),
            )


def test_an_alert_runs_on_through_a_save(served, tmp_path):
    scene(tmp_path, zone=[ZONE, ZONE | {"name": "new"}], alert=[{"above": 99}, ALERT])
    eventually(lambda: served.heard("mopn/hall/zone_new"))
    assert served.events() == [("start", False)]
    served.show(paved(0))
    eventually(lambda: len(served.events()) == 2)
    assert served.events()[1] == ("end", False)
    eventually(lambda: served.history.alerts("hall", 0, 2**36, 9)[0]["ended"])
    configs = served.heard("homeassistant/device/mopn_hall/config")
    assert json.loads(configs[1])["components"]["in_gate"] == {"platform": "sensor"}  # deleted


@pytest.mark.parametrize(
    ("problem", "fault"),
    [
        ("covered", lambda: map(covered, CROWD)),
        ("blurred", lambda: (blurred(each, 6) for each in CROWD)),
        ("frozen", lambda: CROWD[:1]),
    ],
)
def test_a_camera_that_cannot_see_is_an_outage_and_gives_no_all_clear(
    served, monkeypatch, problem, fault
):
    monkeypatch.setattr(freezing, "SETTINGS", freezing.FreezeSettings(halted_seconds=3))
    eventually(lambda: len(served.heard("mopn/hall/count")) > 2)  # its usual picture is known
    served.show(*fault())
    state = eventually(lambda: (now := served.state()).status == "offline" and now)
    assert (state.problem, state.count, state.alerts) == (problem, None, [])
    eventually(lambda: served.heard("mopn/hall/status")[-1] == "offline")
    served.show(*CROWD)
    assert eventually(lambda: (now := served.state()).status == "live" and now).problem is None
    eventually(lambda: len(served.events()) == 3)
    assert served.events() == [("start", False), ("end", True), ("start", False)]
    assert {float(count) for count in served.heard("mopn/hall/count")} == {8}
    eventually(lambda: len(served.history.alerts("hall", 0, 2**36, 9)) == 2)
    now = int(time.time())
    samples = served.history.samples("hall", range(now - 600, now + 1))
    assert {sample.low for sample in samples if sample.kind == "count"} == {8}


def test_sensors_go_unavailable_while_the_picture_does_not_fit_the_scene(served):
    served.show(CROWD[0][:360])
    eventually(lambda: served.heard("mopn/hall/scene")[-1] == "offline")
    alerts_told = len(served.heard("mopn/hall/alerts"))
    eventually(lambda: served.heard("mopn/hall/scene").count("offline") > 1)
    assert len(served.heard("mopn/hall/alerts")) == alerts_told
    assert "suspended" not in served.state().model_dump()
    served.show(*CROWD)
    eventually(lambda: served.heard("mopn/hall/scene")[-1] == "online")

    (config,) = map(json.loads, served.heard("homeassistant/device/mopn_hall/config"))
    of_scene = [*config["availability"], {"topic": "mopn/hall/scene"}]
    assert {key: sensor.get("availability") for key, sensor in config["components"].items()} == {
        **dict.fromkeys(["count", "problems"]),
        **dict.fromkeys(["zone_all", "in_gate", "out_gate", "alerts"], of_scene),
    }


def test_the_pages_say_why_a_camera_cannot_see(processes, page, tmp_path):
    video = markers.film(tmp_path / "a.mp4", [covered(CROWD[0], (200, 180, 40))] * 4, rate=2)
    server = processes.serve(video, "--fps", 1, "--megapixels", 0.02, "--model", FROZEN_MODEL)
    assert server.until("offline")["problem"] == "covered"
    page.goto(server.url)
    expect(page.locator(".card .banner")).to_contain_text("its picture is covered", timeout=60_000)
