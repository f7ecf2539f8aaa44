"""Several photographs in one command, pictures to publish, and `--privacy`."""

import base64
import io
import re

import cv2
import markers
import numpy as np
import pytest
from footage import decode, save
from PIL import ExifTags, Image

pytestmark = pytest.mark.usefixtures("fake_engines")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(file):
    return np.asarray(Image.open(file).convert("RGB"))


def pictures_in(report):
    encoded = re.findall(r'src="data:image/\w+;base64,([^"]+)"', report.read_text("utf-8"))
    pictures = [read(io.BytesIO(base64.b64decode(each))) for each in encoded]
    return [each for each in pictures if len(each) > 100]  # not the legend


def with_stripes(picture):
    """Fine detail at the top left, where the model sees nobody and nothing is drawn."""
    picture = picture.copy()
    picture[:40, :80] = np.where(np.arange(80) // 4 % 2, 250, 0)[None, :, None]
    return picture


def shows_stripes(picture):
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    corner = grey[: height // 16, : width // 12].astype(np.float32)
    return np.abs(corner - cv2.blur(corner, (width // 50, 1))).mean() > 20


def test_several_images_are_counted_in_the_order_given(cli, tmp_path):
    for name, people in (("b.png", 2), ("a.png", 4)):
        save(tmp_path / name, markers.picture(people))
    rows = cli("count", "b.png", "a.png", "--model", "fast").rows
    assert [(row["file"], float(row["count"])) for row in rows] == [("b.png", 2), ("a.png", 4)]


def test_images_of_one_name_keep_their_folders_and_get_a_picture_each(cli, tmp_path):
    names = ["x/a.png", "y/a.png", "y/A.bmp"]
    for people, name in enumerate(names):
        save(tmp_path / name, markers.picture(people))
    rows = cli("count", *names, "--picture", "out").rows
    assert [row["file"].replace("\\", "/") for row in rows] == names
    pictures = sorted((tmp_path / "out").iterdir())
    assert [each.name for each in pictures] == ["A_3.jpg", "a.jpg", "a_2.jpg"]
    assert len({each.read_bytes() for each in pictures}) == 3


def test_what_is_not_an_image_among_several_is_refused_first(cli, tmp_path, marked_clip):
    save(tmp_path / "a.png", markers.picture(1))
    assert cli("count", "a.png", marked_clip).refused("marked.mp4 is not an image", 2)
    assert cli("count", ".", "a.png").refused(". is not an image", 2)
    assert cli("count", marked_clip, "--start", "2026-03-14", "08:00").refused("in quotes", 2)
    assert cli("count", "a.png", "b.png").refused("b.png: No such file")


def test_a_picture_never_replaces_a_photograph(cli, tmp_path, marked_clip):
    before = save(tmp_path / "a.jpg", markers.picture(1)).read_bytes()
    for target in ("a.jpg", "."):
        assert cli("count", "a.jpg", "--picture", target).refused("it is also an input", 2)
    assert cli("count", "a.jpg", "--picture", "a.gif").refused("must end in", 2)
    assert cli("count", "a.jpg", "--picture", "no/out").refused("there is no folder no")
    assert cli("count", marked_clip, "--picture", "out").refused("name a file", 2)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


def test_a_picture_is_upright_and_has_heat_on_people_and_no_metadata(cli, tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "A. Name"})
    upright = markers.picture([(100, 100)])
    save(tmp_path / "a.png", np.rot90(upright), exif=exif)
    assert cli("count", "a.png", "--picture", "out.png").status == 0
    assert not Image.open("out.png").getexif()
    drawn = cv2.resize(read("out.png"), upright.shape[1::-1], interpolation=cv2.INTER_AREA)
    change = np.abs(drawn.astype(int) - upright).max(axis=2)
    assert change[98:102, 98:102].min() > 60
    assert change[:60].mean() < 3


def test_one_picture_of_many_frames_is_of_the_fullest(cli, tmp_path):
    for name, people in (("a.png", 1), ("b.png", 4), ("c.png", 2)):
        save(tmp_path / name, markers.picture(people))
    cli("count", "a.png", "b.png", "c.png", "--picture", "peak.png", "--model", "fast")
    cli("count", "b.png", "--picture", "alone.png", "--model", "fast")
    assert np.array_equal(read("peak.png"), read("alone.png"))


@pytest.mark.parametrize("frames", [1, 4])
@pytest.mark.parametrize(
    ("privacy", "report_is_real", "others_are_real"),
    [
        (None, False, True),
        ("off", True, True),
        ("blur", False, False),
        ("background", False, False),
    ],
)
def test_privacy_applies_to_every_picture_and_not_to_the_counts(
    cli, tmp_path, frames, privacy, report_is_real, others_are_real
):
    pictures = [with_stripes(markers.picture([(200 + n, 150)])) for n in range(frames)]
    source = save(tmp_path / "a.png", pictures[0])
    if frames > 1:
        source = markers.film(tmp_path / "a.mp4", pictures)
    flags = ("--privacy", privacy) if privacy else ()
    outputs = ("--report", "r.html", "--video", "o.mp4", "--picture", "p.png")
    assert {float(row["count"]) for row in cli("count", source, *outputs, *flags).rows} == {1}
    assert cli("preview", source, "-o", "preview.png", *flags).status == 0

    others = [read("p.png"), read("preview.png")[36:, 60:]]
    others += [picture for _, picture in decode("o.mp4")]
    assert {shows_stripes(each) for each in others} == {others_are_real}
    in_report = pictures_in(tmp_path / "r.html")
    assert len(in_report) >= 2
    assert {shows_stripes(each) for each in in_report} == {report_is_real}


def test_a_batchs_report_is_blurred_even_after_a_run_that_was_not(cli, tmp_path):
    pictures = [with_stripes(markers.picture([(200 + n, 150)])) for n in range(4)]
    markers.film(tmp_path / "footage" / "hall" / "a.mp4", pictures)
    command = ("batch", "footage", "-o", "out", "--cameras", "--workers", 1, "--megapixels", 0.02)
    for flags, is_real in ((("--privacy", "off"), True), ((), False)):
        assert cli(*command, *flags).status == 0
        (report,) = (tmp_path / "out").rglob("*.html")
        assert {shows_stripes(each) for each in pictures_in(report)} == {is_real}
