import os
import shutil
from pathlib import Path

import markers
import pytest
from footage import save
from paths import FROZEN_MODEL

import mopn
from mopn.datasets.own_footage import labelled_clip

pytestmark = pytest.mark.usefixtures("fake_engines")


def test_a_video_gives_a_row_a_frame_and_a_summary(cli, marked_clip):
    outcome = cli("count", marked_clip)
    assert outcome.status == 0
    assert outcome.out.splitlines() == [
        "frame,time,count,problem",
        *(f"{frame},{frame / 10:.3f},5.000," for frame in range(20)),
    ]
    assert outcome.err.startswith("Counted 20 frames")
    assert outcome.err.count("\n") == 1


def test_fps_keeps_the_sources_indices_and_o_takes_the_rows(cli, tmp_path):
    video = markers.film(tmp_path / "a.mp4", [markers.picture(people) for people in range(20)])
    assert cli("count", video, "--fps", 2, "-o", tmp_path / "a.csv").out == ""
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "frame,time,count,problem",
        "0,0.000,0.000,",
        "5,0.500,5.000,",
        "10,1.000,10.000,",
        "15,1.500,15.000,",
    ]


def test_images_are_named_as_text_and_have_times_only_if_given_a_rate(cli, tmp_path):
    for name in ["=1+1.jpg", 'b, "é".jpg']:
        save(tmp_path / name, markers.picture(5))
    rows = cli("count", tmp_path).rows
    assert [(row["time"], row["file"]) for row in rows] == [("", "'=1+1.jpg"), ("", 'b, "é".jpg')]
    assert [row["time"] for row in cli("count", tmp_path, "--folder-fps", 4).rows] == [
        "0.000",
        "0.250",
    ]
    assert cli("count", tmp_path, "--fps", 1).refused("frame rate", status=2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("two\nlines.mp4", None, "No such file"),
        ("empty.mp4", b"", "empty"),
        ("junk.mp4", b"junk" * 999, "not a video"),
        ("junk.jpg", b"junk" * 999, "not an image"),
        ("notes.txt", b"some words\n" * 999, "not a video"),
        (
            "silence.wav",
            b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0@\x1f\0\0\1\0\x08\0"
            b"data\4\0\0\0\0\0\0\0",
            "no video track",
        ),
    ],
)
def test_a_bad_source_gets_one_line_and_destroys_nothing(cli, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    earlier = tmp_path / "counts.csv"
    earlier.write_text("yesterday")
    assert cli("count", tmp_path / name, "-o", earlier, "--video", tmp_path / "o.mp4").refused(
        cause
    )
    assert earlier.read_text() == "yesterday"
    assert not (tmp_path / "o.mp4").exists()


def test_an_empty_folder_and_an_unknown_kind_of_url_are_refused(cli, tmp_path):
    assert cli("count", tmp_path).refused("no images")
    outcome = cli("count", "ftp://admin:secret@127.0.0.1:9/a")
    assert outcome.refused("cannot read ftp streams")
    assert "secret" not in outcome.err


@pytest.mark.parametrize(
    "options",
    [
        ["--fps", "0"],
        ["--fps", "nan"],
        ["--fps", "x"],
        ["--nonsense"],
        ["--video", "a.gif"],
        ["--folder-fps", "2"],
    ],
)
def test_wrong_usage_exits_2(cli, marked_clip, options):
    assert cli("count", marked_clip, *options).refused("mopn: ", status=2)


def test_an_output_never_replaces_an_input(cli, marked_clip, tmp_path):
    video, model = (
        Path(shutil.copy(marked_clip, tmp_path)),
        Path(shutil.copy(FROZEN_MODEL, tmp_path)),
    )
    image = save(tmp_path / "stills" / "1.jpg", markers.picture(5))
    (tmp_path / "soft.mp4").symlink_to(video)
    os.link(video, tmp_path / "hard.mp4")
    before = [path.read_bytes() for path in (video, model, image)]
    for arguments in [
        [video, "-o", video],
        [video, "--video", tmp_path / "stills" / ".." / video.name],
        [video, "--video", tmp_path / "soft.mp4"],
        [video, "--video", tmp_path / "hard.mp4"],
        [video, "--model", model, "-o", model],
        [image.parent, "-o", image],
        [video, "-o", tmp_path / "x.mp4", "--video", tmp_path / "x.mp4"],
    ]:
        assert cli("count", *arguments).refused("it is also", status=2)
    assert [path.read_bytes() for path in (video, model, image)] == before


def test_an_output_that_cannot_be_made_is_refused_before_any_work(cli, marked_clip, tmp_path):
    assert cli("count", marked_clip, "--video", tmp_path / "no" / "a.mp4").refused("no folder")
    assert cli("count", marked_clip, "-o", tmp_path).refused("is a folder")


def test_an_incomplete_source_keeps_its_rows_and_exits_1(cli, tmp_path):
    save(tmp_path / "1.jpg", markers.picture(5))
    (tmp_path / "2.jpg").write_text("junk")
    outcome = cli("count", tmp_path)
    assert (outcome.status, [(row["file"], row["count"]) for row in outcome.rows]) == (
        1,
        [("1.jpg", "5.000")],
    )
    assert "skipped 1 of 2" in outcome.err


def test_megapixels_overrides_the_working_size(cli, fake_engines, marked_clip):
    results = list(mopn.Counter(megapixels=0.11).stream(marked_clip, fps=1))
    assert {result.working_size for result in results} == {(384, 288)}
    rows = cli("count", marked_clip, "--fps", 1, "--megapixels", 0.11).rows
    assert [row["count"] for row in rows] == ["5.000"] * 2
    assert [engine.extracted for engine in fake_engines] == [[(384, 288)] * 2] * 2


def test_written_heads_are_on_the_people_and_read_back_as_labels(cli, marked_clip, tmp_path):
    rows = cli("count", marked_clip, "--fps", 1, "--heads", tmp_path / "heads.csv").rows
    assert [(row["frame"], row["count"]) for row in rows] == [("0", "5.000"), ("10", "5.000")]
    heads = labelled_clip(marked_clip, tmp_path / "heads.csv").heads
    assert list(heads) == [0, 10]
    for frame, found in heads.items():
        assert markers.misses(found, markers.five_people(frame)).max() < 2


def test_every_frame_runs_the_engine_on_each_one(cli, fake_engines, marked_clip):
    assert cli("count", marked_clip).rows == cli("count", marked_clip, "--every-frame").rows
    assert [len(engine.extracted) for engine in fake_engines] == [7, 20]
