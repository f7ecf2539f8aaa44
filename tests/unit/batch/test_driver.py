from mopn.batch.driver import csv_names


def test_a_name_stays_with_its_video_and_never_takes_a_folders():
    earlier = csv_names(["x.mp4"], {})
    names = csv_names(["X.mp4", "x.mp4", "y.mp4", "y.mp4.csv/z.mp4"], earlier)
    assert names["x.mp4"] == "x.mp4.csv"
    assert names["X.mp4"].startswith("X.mp4~")
    assert names["y.mp4"].startswith("y.mp4~")
