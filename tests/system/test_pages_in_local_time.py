"""The pages that ask for downloads and list alerts, in a real browser in another time zone."""

import csv
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest
from playwright.sync_api import expect
from reports import reading_of, rows_of, text_of

from mopn.clock import HOUR
from mopn.scene.readings import Event
from mopn.server.storage.history import History

MIDNIGHT = int(datetime.fromisoformat("2025-10-26T00:00+02:00").timestamp())  # of 25 hours


@pytest.mark.parametrize(
    ("options", "browser_zone"),
    [(("--timezone", "Europe/Berlin"), "America/Denver"), ((), "Europe/Berlin")],
)
def test_a_day_on_which_the_clocks_go_back_and_a_long_list_of_alerts(
    processes, marked_clip, page, tmp_path, options, browser_zone
):
    with closing(History(tmp_path / "history.sqlite")) as history:
        for hour in range(-1, 26):
            history.add("camera", MIDNIGHT + hour * HOUR, reading_of(hour + 1))
        for since in range(int(time.time()) - 2000, int(time.time()) - 990)[:1005]:
            start = Event("start", 1, None, 3, "people", 0, since, since, 9, 9)
            history.announce("camera", start)
            history.announce("camera", replace(start, event="end"))
    server = processes.serve(marked_clip, "--fps", 0.2, "--data", tmp_path, *options)
    page = page.context.browser.new_page(timezone_id=browser_zone)
    page.goto(f"{server.url}/cameras/camera/live")
    page.get_by_label("From").fill("2025-10-26T00:00")
    page.get_by_label("To", exact=True).fill("2025-10-27T00:00")

    def download(button):
        with page.expect_download(timeout=60_000) as started:
            page.get_by_role("button", name=button).click()
        return started.value.path().read_text("utf-8")

    rows = list(csv.DictReader(download("Download CSV").splitlines()))
    assert [rows[0]["time"], rows[-1]["time"], len(rows)] == [
        *("2025-10-26T00:00:00+02:00", "2025-10-26T23:59:00+01:00", 25 * 60)
    ]
    report = download("Download report")
    assert text_of(report, "peak-time") == "Sun 26 Oct, 23:00"
    assert [row[0] for row in rows_of(report, "intervals")[2:4]] == ["02:00 CEST", "02:00 CET"]

    page.goto(f"{server.url}/alerts")
    page.get_by_role("button", name="Show older alerts").click(timeout=60_000)
    expect(page.locator("#alerts tr")).to_have_count(1005, timeout=60_000)
