import cv2
import markers
import numpy as np
import pillow_heif
import pytest
from footage import difference, save, texture
from PIL import Image, ImageOps

from mopn.datasets.synthetic.plaza import Plaza
from mopn.video.frame import resize
from mopn.video.source import open_source

SMALL = texture(0, blur=6)


def on_its_side(orientation=6):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def as_heic(path, picture, **options):
    pillow_heif.from_pillow(Image.fromarray(picture)).save(path, quality=80, **options)


STILLS = {
    "turned.jpg": lambda path, it: save(path, np.rot90(it), exif=on_its_side(), quality=95),
    "turned.tif": lambda path, it: save(path, np.rot90(it), exif=on_its_side()),
    "progressive.JPEG": lambda path, it: save(path, it, progressive=True, quality=95),
    "cmyk.jpg": lambda path, it: Image.fromarray(it).convert("CMYK").save(path, quality=95),
    "alpha.png": lambda path, it: Image.fromarray(it).convert("RGBA").save(path),
    "16 bits.png": lambda path, it: cv2.imwrite(path, it[..., ::-1].astype(np.uint16) * 257),
    "a.webp": lambda path, it: save(path, it, quality=95),
    "a.avif": lambda path, it: save(path, it, quality=90, speed=10),
    "a.HEIC": as_heic,
    "turned.heic": lambda path, it: as_heic(path, np.rot90(it), exif=on_its_side()),
    "misnamed heic.jpg": as_heic,
}


@pytest.mark.parametrize("name", STILLS)
def test_stills(frozen_counter, plaza, tmp_path, name):
    picture = plaza.picture(8)
    STILLS[name](tmp_path / name, picture)
    (frame,) = open_source(tmp_path / name)
    assert difference(frame, picture) < 3
    clean = frozen_counter.count(picture).count
    assert frozen_counter.count(tmp_path / name).count == pytest.approx(clean, rel=0.03)


@pytest.mark.parametrize(
    ("name", "kind", "white"),
    [("a.png", np.uint16, 65535), ("a.pgm", np.uint16, 65535), ("a.tif", np.float32, 1)],
)
def test_deep_grey_is_scaled_not_clipped(tmp_path, name, kind, white):
    (frame,) = open_source(save(tmp_path / name, (SMALL[..., 0] / 255 * white).astype(kind)))
    assert difference(frame, SMALL[..., :1]) < 1


@pytest.mark.parametrize(
    ("name", "orientation"), [("a.jpg", 1), ("a.jpg", 2), ("a.jpg", 6), ("a.png", 6), ("a.tif", 8)]
)
def test_a_large_photograph_is_the_same_small_and_whole(tmp_path, name, orientation):
    stored = resize(SMALL, (4001, 2603))
    stored[:, ::2] //= 2  # detail that only the whole picture has
    path = save(tmp_path / name, stored, exif=on_its_side(orientation), compress_level=0)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    (frame,) = open_source(path)
    assert difference(frame, shown) == 0
    assert np.abs(frame.picture((400, 400)) - resize(shown, (400, 400)).astype(int)).mean() < 2


def test_unrelated_photographs_of_mixed_sizes_count_as_they_do_alone(cli, fake_engines, tmp_path):
    sizes = {"1.png": (640, 480), "2.JPG": (640, 480), "10.webp": (480, 640)}
    for seed, (name, size) in enumerate(sizes.items()):
        save(tmp_path / name, markers.stamped(Plaza(seed, size).picture(8), 4 + seed))
    (tmp_path / "Thumbs.db").write_text("stray")
    rows = [(row["file"], row["count"]) for row in cli("count", tmp_path).rows]
    assert rows == [("1.png", "4.000"), ("2.JPG", "5.000"), ("10.webp", "6.000")]
    assert [call.state for call in fake_engines[-1].decoded] == [None] * 3
