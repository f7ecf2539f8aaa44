"""An operator's whole way through the pages, in a real browser."""

import csv
import re
from urllib.parse import quote

import pytest
import tomlkit
from paths import FROZEN_MODEL
from playwright.sync_api import expect
from scenes import box, scene
from services import eventually

import mopn

CAMERA, ZONE = "站台 <i>#1?", "<img src=x> left"


def test_from_a_camera_to_zones_alerts_downloads_and_a_tuned_model(
    processes, loops, page, tmp_path
):
    (tmp_path / "site.toml").write_text(
        'data = "data"\nadapt_minutes = 0.1\n'
        f'[[camera]]\nname = "{CAMERA}"\nsource = "{loops[0]}"\n'
        'scene = "scene.toml"\nfps = 1\n',
        "utf-8",
    )
    server, trouble = processes.serve("site.toml"), []
    expect.set_options(timeout=60_000)
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda sent: (
            sent.url.startswith((server.url, "blob:", "data:")) or trouble.append(sent.url)
        ),
    )
    page.goto(server.url)
    expect(page.locator(".pill")).to_have_text("live")
    page.get_by_text(CAMERA).click()

    def tap(sheet, *shares):
        shown = page.locator(sheet).bounding_box()
        for x, y in shares:
            page.locator(sheet).click(position={"x": x * shown["width"], "y": y * shown["height"]})

    page.get_by_role("link", name="Zones and alerts").click()
    expect(page.locator("#hint")).to_contain_text("Drag a point")
    page.get_by_role("button", name="Add zone").click()
    tap("#drawing", (0.008, 0.012), (0.5, 0.012), (0.5, 0.988), (0.008, 0.988))
    page.get_by_role("button", name="Finish").click()
    page.get_by_label("Name of the zone").fill(ZONE)
    page.get_by_role("button", name="Add line").click()
    tap("#drawing", (0.7, 0.2), (0.7, 0.9), (0.9, 0.5))
    page.get_by_role("button", name="Add alert").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#message")).to_contain_text("alert 1: `above` is missing")
    page.get_by_label("Threshold").fill("2")
    page.get_by_label("Seconds").fill("0")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#message")).to_have_text("Saved.")
    layout = mopn.Scene(tmp_path / "scene.toml").geometry
    assert layout.zones[ZONE].bounds == pytest.approx((0, 0, 320, 480), abs=2)

    page.get_by_role("link", name="Live").click()
    expect(page.locator("#readings tr").first).to_have_text(re.compile(rf"{ZONE}[1-9]\d*\.\d"))
    expect(page.locator("#chart .legendtext")).to_have_text(["Whole picture", ZONE])
    for button, name in (("Download CSV", "a.csv"), ("Download report", "a.html")):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        download.value.save_as(tmp_path / name)
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert max(float(row[ZONE] or 0) for row in rows) > 2
    page.get_by_role("link", name="Alerts", exact=True).click()
    expect(page.locator("#alerts")).to_contain_text(f"{ZONE} above 2 people")

    page.goto(f"{server.url}/cameras/{quote(CAMERA)}/tune")
    marks = page.locator("#marks circle")
    guesses = eventually(marks.count)
    tap("#marks", (0.5, 0.05), (0.6, 0.05))
    page.mouse.click(*(marks.last.bounding_box()[axis] + 7 for axis in "xy"))
    expect(marks).to_have_count(guesses + 1)
    page.get_by_role("button", name="Save frame").click()
    page.get_by_role("button", name="Adapt").click()
    (labels,) = (tmp_path / "data").rglob("labels.csv")
    assert len(labels.read_text().splitlines()) == 1 + guesses + 1
    assert len(list((tmp_path / "data").rglob("*.jpg"))) == 1
    expect(page.locator("#outcome")).to_contain_text("Done", timeout=400_000)
    page.get_by_role("button", name="Use adapted-1").click()
    eventually(lambda: server.until("live")["model"] == "adapted-1")
    page.get_by_role("button", name="Use original").click()
    eventually(lambda: server.until("live")["model"] == "original")

    page.set_viewport_size({"width": 380, "height": 700})
    for name in ("live", "scene", "tune"):
        page.goto(f"{server.url}/cameras/{quote(CAMERA)}/{name}")
        expect(page.locator("#picture")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.goto(server.url)
    expect(page.locator(".pill")).to_have_text("live")
    server.process.kill()
    expect(page.locator(".figure b")).to_have_text("–")  # noqa: RUF001
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#zones")).to_contain_text(ZONE)
    assert [each for each in trouble if not str(each).startswith("file:")] == []


def test_the_editor_stretches_a_scene_to_a_picture_of_another_shape(
    processes, loops, page, tmp_path
):
    def entries(across):
        def placed(points):
            return [[x * across, y] for x, y in points]

        image, metres = [(50, 400), (270, 400), (220, 200), (100, 200)], box(0, 0, 5, 8)
        ends, (inside,) = placed([(50, 300), (250, 300)]), placed([(150, 400)])
        return {
            "size": [320 * across, 480],
            "zone": [{"name": "<b>a", "polygon": placed(box(0, 240, 160, 480))}],
            "ignore": [{"polygon": placed(box(10, 10, 40, 40))}],
            "line": [{"name": "gate", "points": ends, "inside": inside}],
            "floor": {"image": placed(image), "metres": metres, "camera_height": 6},
        }

    wanted = scene(tmp_path, **entries(across=2)).geometry.file
    (file := tmp_path / "scene.toml").write_text(tomlkit.dumps(entries(across=1)))
    server = processes.serve(loops[0], "--scene", file, "--fps", 1, "--model", FROZEN_MODEL)
    assert server.until("live")["problem"]
    expect.set_options(timeout=60_000)
    page.goto(f"{server.url}/cameras/camera/scene")
    expect(page.locator("#message")).to_contain_text("has changed shape")
    assert file.read_text() == tomlkit.dumps(entries(across=1))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#message")).to_have_text("Saved.")
    assert mopn.Scene(file).geometry.file == wanted
    eventually(lambda: server.camera()["zones"])
    eventually(lambda: server.camera()["problem"] == "too few frames a second to count lines")
    page.get_by_role("link", name="Live").click()
    expect(page.locator("#chart .legendtext")).to_have_text(["Whole picture", "<b>a"])
