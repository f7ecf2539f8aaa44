"""The report and the overlay, in a real browser."""

from dataclasses import replace

import markers
import pytest
from footage import save
from reports import reading_of, report_of
from scenes import box, scene

from mopn.clock import DAY
from mopn.scene.readings import Crossings, Event, ZoneReading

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
    tips = page.locator("#counts .tip title").all_text_contents()
    assert [float(tip.split()[-1]) for tip in tips] == counts
    assert page.inner_text("#zones h3") == f"{HOSTILE} people"
    assert f"{HOSTILE} above 1 people" in page.inner_text("#alerts")
    totals = page.locator("#totals tbody tr > *").all_inner_texts()[:3]
    assert totals == [line["name"], *(rows[-1][f"{HOSTILE} gate_{way}"] for way in ("in", "out"))]
    assert set(page.evaluate("[...document.images].map(each => each.naturalWidth > 0)")) == {True}
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")


def month_of_a_busy_hall(path, name):
    """A reading every half hour, with large numbers, a floor and alerts. Its last day has 77 in."""
    zones = {name: ZoneReading(1234.5, 3.21, None, None), "b": ZoneReading(1, None, None, None)}
    lines = {f"{name} {n}": Crossings(654, 653) for n in range(3)}

    def reading_at(time):
        crossed = lines if time < 30 * DAY else dict.fromkeys(lines, Crossings(0, 0))
        if time == 30.5 * DAY:
            crossed = dict.fromkeys(lines, Crossings(77, 0))
        end = Event("end", 1, name, 2.5, "per_m2", 0, time + 1555, time, 3, 3.25)
        events = [replace(end, event="start"), end] if time % (DAY / 2) == 0 else []
        return reading_of(12_345, zones=zones, crossed=crossed, events=events)

    report_of(path, range(0, 31 * DAY, 1800), reading_at, "2026-07-01", title=name)


# The elements that are cut off, scroll, or reach past the page, and cells that run into the next.
MISFITS = """() => [...document.querySelectorAll("main *:not(svg *)")].filter(each => {
  const {left, right, width} = each.getBoundingClientRect();
  const spills = each.matches("td, th") && each.scrollWidth > each.clientWidth + 1;
  const clips = !each.matches("img") && getComputedStyle(each).overflow != "visible";
  return width && (left < 0 || right > document.documentElement.clientWidth || spills || clips);
}).map(each => each.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize("name", ["Hall", "W" * 98], ids=["short", "long"])
def test_a_months_report_fits_a_phone_a_desk_and_paper(page, tmp_path, name):
    month_of_a_busy_hall(tmp_path / "r.html", name)
    assert opened(page, tmp_path / "r.html") == []
    assert page.locator("script").count() == 0  # a phone's preview of an attachment runs none
    for media, width in (("screen", 360), ("screen", 740), ("screen", 1280), ("print", 680)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert (width, page.evaluate(MISFITS)) == (width, [])
    last_day = page.locator("#intervals table").last.locator("tr").nth(-2)
    assert last_day.inner_text().split() == ["Fri", "31", "77", "0"]
    assert page.locator("#alerts tbody tr").count() == 62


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
