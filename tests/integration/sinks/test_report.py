"""The report of `mopn count`."""

import markers
import pytest
from reports import gaps_of, rows_of, text_of
from scenes import scene

pytestmark = pytest.mark.usefixtures("fake_engines")


def test_a_folder_of_videos_has_its_local_times_its_gap_and_its_alert(cli, tmp_path):
    (folder := tmp_path / "hall").mkdir()
    for name, people in (("20260314_235957", 4), ("20260315_000003", 8)):
        pictures = [markers.picture(people)] * 6
        markers.film(folder / f"{name}.mp4", pictures, rate=3)
    scene(tmp_path, alert=[{"above": 6}])
    options = ("--scene", tmp_path / "scene.toml", "--report", tmp_path / "r.html")
    assert cli("count", folder, "--timezone", "Asia/Kolkata", *options).status == 0
    report = (tmp_path / "r.html").read_text("utf-8")
    assert text_of(report, "period") == (
        "Saturday 14 March 2026, 23:59:57 to Sunday 15 March 2026, 00:00:05"
    )
    assert (text_of(report, "peak-time"), gaps_of(report)) == ("Sun 15 Mar, 00:00:03", [(25, 75)])
    assert rows_of(report, "alerts")[0][::3] == ["Sun 15 Mar, 00:00:03", "Still on"]
