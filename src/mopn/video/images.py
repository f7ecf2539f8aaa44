"""Still images, alone or as a sequence."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from natsort import natsorted, ns
from PIL import Image, ImageOps, UnidentifiedImageError

from mopn.arrays import Picture
from mopn.errors import IncompleteError, MopnError
from mopn.video.frame import Frame

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".avif", ".tif", ".tiff"}
IMAGE_SUFFIXES |= {".pgm", ".ppm", ".heic", ".heif"}  # HEIC is refused aloud, not passed over
UNTIMED_RATE = 2  # images a second at which a folder with no rate is played


def to_picture(image: Image.Image) -> Picture:
    """The image as a viewer shows it: upright, in 8-bit RGB, on white where it is transparent."""
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits instead of scaling
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_image(file: Path | IO[bytes]) -> Picture:
    try:
        with Image.open(file) as image:
            return to_picture(image)
    except UnidentifiedImageError as error:
        raise MopnError(f"cannot read {file}: it is not an image in a supported format") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MopnError(f"cannot read {file}: {cause}") from error


def to_jpeg(picture: Picture, quality: int = 98) -> bytes:
    """At its highest qualities, colour keeps its full resolution."""
    file = io.BytesIO()
    Image.fromarray(picture).save(
        file, "JPEG", quality=quality, subsampling=0 if quality > 95 else 2
    )
    return file.getvalue()


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, without hidden files such as macOS's `._1.jpg`."""
    images = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not path.name.startswith(".")
        and not path.is_dir()
    )
    return natsorted(sorted(images), key=lambda path: path.stem, alg=ns.IGNORECASE)


class ImageFiles:
    """Images in a given order. They have times only if `rate` says how fast they were taken."""

    named_frames = True
    live = False

    def __init__(self, files: Sequence[Path], rate: float | None = None):
        self.files = files
        self.rate = rate
        self.length: int | None = len(files)

    def __iter__(self) -> Iterator[Frame]:
        failures = []
        for index, path in enumerate(self.files):
            try:
                picture = read_image(path)
            except MopnError as error:
                failures.append(str(error))
                continue
            time = index / self.rate if self.rate else None
            yield replace(Frame.of(picture, index, time), file=path.name)
        if len(failures) == len(self.files):
            raise MopnError(failures[0])
        if failures:
            raise IncompleteError(f"skipped {len(failures)} of {self.length} images: {failures[0]}")
