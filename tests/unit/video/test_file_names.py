"""Times and cameras in the names that recorders give."""

from pathlib import Path

import pytest

from mopn.video.file_names import camera_of, times_in_names

NAMES = {
    "2026-03-14T08:15:30": [
        "ch01_20260314081530.mp4",
        "IP Camera1_NVR_20260314081530_20260314083000_123456.mp4",
        "NVR_ch1_main_20260314081530_20260314083000.dav",
        "2026-03-14/001/dav/08/08.15.30-08.30.00[R][0@0][0].dav",
        "RecM02_DST20260314_081530_083000_6D28808_1A468F9.mp4",
        "2026/03/14/Front-00-081530-083000.mp4",
        "20260314/08/20260314_080000_1A2B_ACCC8E123456/20260314_08/20260314_081530_5C6D.mkv",
        "Front Door - 3-14-2026, 8.15.30am.mp4",
        "front_20260314_081530-20260314_083000_abc123.mp4",
        "out-2026-03-14_08-15-30.ts",
        "2026-03-14 08h15m30s.mp4",
        "2026-03-14/08-15-30.mp4",
        "VID_20260314_081530.mp4",
        "20260314T081530-0001.mp4",
        "Tür 14.03.2026 08.15.30.avi",
    ],
    "2026-03-14T08:15:00": ["hall_2026-03-14_08-15.mp4", "202603140815.mp4", "20260314/08-15.mp4"],
    "2026-03-14T08:15:30.250000": [
        "192.168.1.64_01_20260314081530250.mp4",
        "2026-03-14_08-15-30-250000.mp4",
    ],
    "2026-02-09T23:21:12": ["Front Door - 2-9-2026, 11.21.12pm.mp4", "09.02.2026_23-21-12.mp4"],
    "2026-03-14T08:15:30+00:00": [
        "recordings/2026-03-14/08/front/15.30.mp4",
        "Cam1.20260314_081530Z.mp4",
        "1773476130.mp4",
        "FCECDA123456_0_rotating_1773476130000.mp4",
    ],
    "2026-03-14T08:15:30.250000+00:00": [
        "PXL_20260314_081530250.mp4",
        "front-1773476130.25-abc123.mp4",
    ],
    "2026-03-14T08:15:30+01:00": [
        "G4 Pro 3-14-2026, 08.15.30 GMT+1 - 3-14-2026, 08.30.00 GMT+1.mp4",
        "Door (a1b2) - 2026-03-14 - 08.15.30+0100.mp4",
    ],
    "2026-03-14T08:15:30-05:00": ["2026-03-14T08-15-30-0500.mkv"],
    "2026-03-14T00:00:00": ["20260314_000000.mp4", "2026-03-14_0000.mp4"],
    "2026-03-14T00:00:03": ["20260314_000003.mp4"],
    None: [
        "ch01_00000000123000000.mp4",
        "VID-20260314-WA0001.mp4",
        "WhatsApp Video 2026-03-14 at 08.15.30.mp4",
        "2026-03-14_0002.mp4",
        "2026-03-14/IMG_1234.MOV",
        "2026-03-14/000001.mp4",
        "2026-03-14.mp4",
        "2026-02-30_08-15-30.mp4",
        "03-04-2026_08-15-30.mp4",
        "08-15-30.mp4",
        "1920x1080_25fps_0001.mp4",
    ],
}


def read(*names):
    times = times_in_names([Path("/footage", name) for name in names])
    return [each and each.time.isoformat() for each in times]


@pytest.mark.parametrize(
    ("name", "time"), [(name, time) for time, names in NAMES.items() for name in names]
)
def test_the_time_in_a_name(name, time):
    assert read(name) == [time]


def test_other_files_settle_what_one_name_leaves_open():
    assert read("12-03-2026_08-00.mp4", "13-03-2026_08-00.mp4")[0] == "2026-03-12T08:00:00"
    assert read("03-12-2026_08-00.mp4", "03-13-2026_08-00.mp4")[0] == "2026-03-12T08:00:00"
    assert read("20260314_0001.mp4", "20260314_0016.mp4")[0] == "2026-03-14T00:01:00"
    assert read("20260314_000000.mp4", "20260314_000001.mp4") == [None, None]


@pytest.mark.parametrize(
    ("top", "folders", "camera"),
    [
        ("/a", "door/2026-03-14/08", "door"),
        ("/a", "2026-03-14/08/door", "door"),
        ("/a", "site/door/2026/03/14", "site/door"),
        ("/a", "2026-03-14/001/dav/08", "001"),
        ("/a", "20260314/08/20260314_080000_1A2B_ACCC8E123456/20260314_08", "."),
        ("/a/2026-03-14", "08", "."),
        ("/a/2026", "03/14", "."),
        ("/a", "01", "01"),
        ("/a", "2001", "2001"),
        ("/a", "2026-03-14 door", "2026-03-14 door"),
    ],
)
def test_a_camera_is_its_folders_without_the_dates(top, folders, camera):
    assert camera_of(Path(top, folders, "x.mp4"), Path(top)) == camera
