"""Files of earlier releases open whole. Add to `released/`, and never change what is there."""

import json
import shutil
from contextlib import closing
from datetime import UTC
from pathlib import Path

import numpy as np
import pytest
from footage import encode, texture
from paths import RELEASED
from scenes import box, camera, result_with

import mopn
from mopn.counting.pipeline import count_frames
from mopn.datasets.own_footage import labelled_clip
from mopn.engines.openvino import OpenVinoEngine
from mopn.engines.torch import TorchEngine
from mopn.model.file import ModelFile
from mopn.model.spec import ModelSpec
from mopn.nn.builders import restore
from mopn.server.site import SITE
from mopn.server.storage.history import History
from mopn.server.storage.period import Period
from mopn.video.frame import Frame

NEW_YEAR = 1_767_225_600  # 2026, in Unix time


def test_the_scene_file():
    scene = mopn.Scene(RELEASED / "scene.toml")
    file = scene.geometry.file
    (line,), (poster,) = file.line, file.ignore
    assert (line.name, line.points, line.inside) == ("gate", ((100, 300), (500, 300)), (300, 400))
    assert (poster.name, list(map(list, poster.polygon))) == ("poster", box(10, 10, 60, 50))
    assert (file.size, file.floor.head_height, file.floor.camera_height) == ((640, 480), 1.5, 6)
    assert [
        (each.zone, each.above, each.unit, each.seconds, each.clears_at) for each in file.alert
    ] == [("Süd", 2.5, "per_m2", 10, 2), (None, 40, "people", 0, 34)]
    people = camera()([(0, 12), (1, 10), (4.5, 12)], up=1.5)
    (reading,) = scene.read([result_with([*people, (35, 30)])])
    assert (reading.result.count, reading.zones["Süd"].per_m2) == pytest.approx((3, 2 / 48), 0.01)


def test_the_site_file(monkeypatch):
    for name in ("WEB", "MQTT", "HALL"):
        monkeypatch.setenv(f"{name}_PASSWORD", name.lower())
    site = SITE.read(RELEASED / "site.toml")
    (hall, south), mqtt = site.camera, site.mqtt
    secrets = (site.password, *site.webhooks, *site.apprise, mqtt.username, mqtt.password)
    assert [each.get_secret_value() for each in (*secrets, hall.source, south.source)] == [
        *("web", "https://example.org/hook", "ntfys://ntfy.example.org/crowds", "mopn", "mqtt"),
        *("rtsp://admin:hall@hall.example.org/stream", "0"),
    ]
    assert (site.data, site.hosts, site.adapt_minutes) == (Path("data"), ("counts.example.org",), 3)
    assert (mqtt.host, mqtt.port, mqtt.tls) == ("broker.example.org", 8883, True)
    assert (mqtt.prefix, mqtt.discovery_prefix) == ("station/mopn", "ha")
    assert [
        (each.name, each.scene, each.model, each.fps, each.megapixels) for each in site.camera
    ] == [("hall", Path("scene.toml"), Path("hall.mopn"), 5, 0.3), ("Süd", None, None, 10, None)]
    assert [(each.every_frame, each.device) for each in site.camera] == [
        (True, "cuda"),
        (False, "cpu"),
    ]


def test_the_labels_csv(tmp_path):
    clip = labelled_clip(encode(tmp_path / "a.mp4", [texture(0)] * 3), RELEASED / "labels.csv")
    assert {index: heads.tolist() for index, heads in clip.heads.items()} == {
        0: [[112.5, 88], [30, 41.25]],
        1: [[7, 9]],
        2: [],
    }


def test_the_history(tmp_path):
    hour = (NEW_YEAR, NEW_YEAR + 3600)
    with closing(History(Path(shutil.copy(RELEASED / "history.sqlite", tmp_path)))) as history:

        def counts(seconds):
            samples = history.samples("hall", range(*hour, seconds))
            return [(each.time - NEW_YEAR, *each[3:]) for each in samples if each.kind == "count"]

        assert counts(1) == [(0, 2, 30, 10, 20), (1, 1, 60, 60, 60), (130, 1, 6, 6, 6)]
        assert counts(60) == [(0, 3, 90, 10, 60), (120, 1, 6, 6, 6)]
        assert "".join(Period(history, "hall", *hour, 1).csv(UTC)).splitlines() == [
            "time,count,Süd,gate_in,gate_out,gate_seconds",
            "2026-01-01T00:00:00+00:00,24.0,12.0,3.0,1.0,1.0",
        ]
        assert history.totals("hall", "gate") == (3, 1)
        history.end_abandoned_alerts()
        alerts = history.alerts("hall", *hour, 9)
    assert [[each[key] for key in ("zone", "above", "unit", "peak")] for each in alerts] == [
        [None, 40, "people", 60],
        ["Süd", 2.5, "per_m2", 3.25],
    ]
    assert [
        [*(each[key] - NEW_YEAR for key in ("since", "started", "ended")), each["cut_short"]]
        for each in alerts
    ] == [[1, 2, 130, True], [0.5, 1, 9, False]]


@pytest.mark.parametrize(("release", "sets"), [("0.1", 7), ("0.2", 10)])
def test_the_model_file(release, sets, plaza, clip):
    model = ModelFile.read(path := RELEASED / f"model-{release}.mopn")
    assert (len(model.card.data), model.spec.scale.search is None) == (sets, release == "0.1")
    assert restore(model).state_dict().keys() == model.weights.keys()
    *_, last = mopn.Counter(path).stream(clip)
    assert last.count == pytest.approx(len(plaza.heads(last.time)), rel=0.15)


@pytest.mark.parametrize("name", ["fast", "careful", "suppression"])
def test_the_specs_of_format_2_with_a_pose_search_zoom_and_suppression(name):
    stored = json.loads((RELEASED / f"spec-format-2-{name}.json").read_bytes())
    assert ModelSpec.model_validate(stored).model_dump(mode="json", exclude_unset=True) == stored


def test_the_model_file_of_format_2():
    """An untrained network with two warp levels and two outputs gives the numbers it first gave."""
    model = ModelFile.read(RELEASED / "model-format-2.mopn")
    architecture = model.spec.architecture
    assert (architecture.warp_strides, architecture.outputs) == ((8, 4), ("spread", "density"))
    assert model.spec.scale.search.usual_pixels == 192 * 144
    y, x, channel = np.indices((240, 330, 3))
    waves = 127 + 60 * np.sin(x / 7 + channel) * np.cos(y / 5) + 60 * np.sin(x * y / 900)
    frames = [Frame.of(waves[:, left : left + 320].astype(np.uint8)) for left in (0, 4)]
    for engine in (OpenVinoEngine(model), TorchEngine(restore(model), model.spec)):
        results = [result for _, result in count_frames(frames, engine)]
        assert [each.count for each in results] == pytest.approx([2.5404, 2.5404], rel=1e-3)
        peaks = [each.density.max() for each in results]
        assert peaks == pytest.approx([4.391e-4, 4.282e-4], rel=5e-3)
