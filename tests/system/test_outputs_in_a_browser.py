"""The report and the overlay, in a real browser."""

from dataclasses import replace

import markers
import numpy as np
import pytest
from footage import save
from scenes import box, result_of, scene

from mopn.scene.readings import Crossings, Reading, ZoneReading
from mopn.sinks.report.record import Report
from mopn.video.frame import Frame

pytestmark = pytest.mark.usefixtures("fake_engines")
HOSTILE = "</script><img src=x onerror=alert(1)><b>站台 %{x}"


def opened(page, file):
    """Returns what went wrong, or reached beyond the file."""
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request",
        lambda sent: (
            sent.url != file.as_uri()
            and not sent.url.startswith("data:")
            and trouble.append(sent.url)
        ),
    )
    page.goto(file.as_uri())
    page.wait_for_selector("#counts .scatterlayer .trace", state="attached")
    return trouble


def test_the_report_shows_the_run_offline_and_names_stay_text(cli, page, tmp_path):
    counts = [5, 6, 9, 7]
    video = markers.film(tmp_path / "a.mp4", [markers.picture(each) for each in counts], rate=3)
    line = {"name": f"{HOSTILE} gate", "points": [[100, 0], [100, 480]], "inside": [600, 0]}
    zone = {"name": HOSTILE, "polygon": box(0, 0, 320, 480)}
    scene(tmp_path, zone=[zone], line=[line], alert=[{"zone": HOSTILE, "above": 1}])
    rows = cli(
        "count", video, "--scene", tmp_path / "scene.toml", "--report", tmp_path / "r.html"
    ).rows
    assert opened(page, tmp_path / "r.html") == []
    assert float(page.inner_text("#peak")) == pytest.approx(max(counts), abs=0.06)
    assert page.evaluate("document.getElementById('counts').data[2].y") == pytest.approx(
        counts, abs=0.01
    )
    assert HOSTILE in page.locator("#counts .legendtext").all_text_contents()
    assert f"{HOSTILE} above 1 people" in page.inner_text("#alerts")
    totals = page.locator("#intervals tbody tr").first.locator("th").all_inner_texts()
    assert totals == ["All", rows[-1][f"{HOSTILE} gate_in"], rows[-1][f"{HOSTILE} gate_out"]]
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 4
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")


def test_a_days_report_is_small_and_keeps_a_one_frame_peak(page, plaza, tmp_path):
    first, density = Frame.of(plaza.picture(5), 0, 0.0), np.full((6, 8), 0.25, np.float32)
    zones = {f"zone {n}": ZoneReading(n + 0.123, None, None, None) for n in range(10)}
    usual = Reading(result_of(density), zones, {"gate": Crossings(0, 0)})
    report = Report(tmp_path / "r.html", "day", (first, usual), None)
    for index in range(43_200):
        result = result_of(9 * density) if index == 25_000 else usual.result
        reading = replace(usual, result=result, crossed={"gate": Crossings(index % 2, 0)})
        report.write(replace(first, index=index, time=2.0 * index), reading)
    report.close()
    assert (tmp_path / "r.html").stat().st_size < 7e6
    assert opened(page, tmp_path / "r.html") == []
    highs = page.evaluate("document.getElementById('counts').data[1].y")
    assert (len(highs), max(highs)) == (1440, 108)
    assert "13:53:20.0, frame 25000" in page.inner_text("#peaks")
    assert page.locator("#intervals tbody tr").count() == 1 + 48
    assert page.inner_text("#intervals tbody tr").split() == ["All", "21600", "0"]


def test_a_report_of_images_needs_no_scene_and_says_if_it_is_incomplete(cli, page, tmp_path):
    save(tmp_path / "in" / "1.png", markers.picture(5))
    (tmp_path / "in" / "2.png").write_text("broken")
    assert cli("count", tmp_path / "in", "--report", tmp_path / "r.html").status == 1
    assert opened(page, tmp_path / "r.html") == []
    assert "skipped 1 of 2 images" in page.inner_text(".warning")


def test_a_browser_plays_it_to_the_end(cli, marked_clip, page, tmp_path):
    cli("count", marked_clip, "--video", tmp_path / "o.mp4")
    (tmp_path / "page.html").write_text('<video src="o.mp4" muted autoplay></video>')
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    played = page.eval_on_selector("video", "v => [v.videoWidth, v.videoHeight, v.duration]")
    assert played == [640, 480, pytest.approx(2)]
