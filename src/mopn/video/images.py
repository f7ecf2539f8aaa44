"""Reading still images, alone or as a sequence, and writing them."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from natsort import natsorted, ns
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mopn.arrays import Picture, Size
from mopn.errors import IncompleteError, MopnError
from mopn.files import atomic_write
from mopn.video.frame import MAX_IMAGE_PIXELS, Frame, over_limit, resize

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".avif", ".tif", ".tiff"}
IMAGE_SUFFIXES |= {".pgm", ".ppm", ".heic", ".heif", ".hif"}
WRITTEN_SUFFIXES = (".png", ".jpg", ".jpeg")
WRITTEN_QUALITY = 92  # of a JPEG file
# What a file may hold, whatever its name. Pillow would hand PostScript to an outside program.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "WEBP", "TIFF", "AVIF")
REDUCIBLE_MODES = ("L", "RGB", "RGBA", "CMYK")  # Pillow averages these before they are converted
UNTIMED_RATE = 2  # images a second at which a folder with no rate is played
CACHED_PIXELS = 2_500_000  # a large image keeps this many: more than is usually counted or drawn
FULL_CHROMA_ABOVE = 95  # JPEG quality


def to_picture(image: Image.Image) -> Picture:
    """The image as a viewer shows it: upright, in 8-bit RGB, on white where it is transparent."""
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits instead of scaling
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode == "F" and np.asarray(image).max() <= 1:
        image = image.point(lambda value: value * 255)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _open_any_format(file: Path | IO[bytes]) -> Image.Image:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        try:
            return Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            from pillow_heif import register_heif_opener  # it would slow every other start

            register_heif_opener()
            return Image.open(file, formats=["HEIF"])


@contextmanager
def _opened(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Open an image within the size limit. Failures, in decoding too, become a `MopnError`."""
    try:
        with _open_any_format(file) as image:
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise MopnError(f"cannot read {file}: {over_limit(MAX_IMAGE_PIXELS, image.size)}")
            yield image
    except UnidentifiedImageError as error:
        raise MopnError(f"cannot read {file}: it is not an image in a supported format") from error
    except Image.DecompressionBombError as error:
        raise MopnError(f"cannot read {file}: {over_limit(MAX_IMAGE_PIXELS)}") from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise MopnError(f"cannot read {file}: {cause}") from error


def read_image(file: Path | IO[bytes]) -> Picture:
    with _opened(file) as image:
        return to_picture(image)


def _reduced(image: Image.Image, factor: int) -> Picture:
    """Decode an image at no less than 1/`factor` of its size, in little memory where it can."""
    width, height = image.size
    image.draft(None, (width // factor, height // factor))  # JPEG decodes straight to it
    remaining_factor = image.width * factor // width
    if remaining_factor > 1 and image.mode in REDUCIBLE_MODES:
        return to_picture(image.reduce(remaining_factor))
    return to_picture(image)


def _read_frame(path: Path, index: int, time: float | None) -> Frame:
    """Read an image as a frame.

    A large one is cached at a fraction of its size, and read again if more is asked for.
    """
    with _opened(path) as image:
        width, height = image.size
        factor = max(1, min(math.isqrt(width * height // CACHED_PIXELS), width, height))
        cached = _reduced(image, factor)
    if (cached.shape[1] - cached.shape[0]) * (width - height) < 0:  # it was stored on its side
        width, height = height, width
    cached = resize(cached, (width // factor, height // factor))

    def picture(size: Size) -> Picture:
        if factor == 1 or (size[0] <= cached.shape[1] and size[1] <= cached.shape[0]):
            return resize(cached, size)
        with _opened(path) as again:
            return resize(_reduced(again, max(1, min(width // size[0], height // size[1]))), size)

    return Frame((width, height), picture, index, time, path.name)


def to_jpeg(picture: Picture, quality: int = 98) -> bytes:
    """Encode a picture as JPEG. At the highest qualities, colour keeps its full resolution."""
    file = io.BytesIO()
    subsampling = "4:4:4" if quality > FULL_CHROMA_ABOVE else "4:2:0"
    Image.fromarray(picture).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return file.getvalue()


def write_image(picture: Picture, path: Path) -> None:
    """Save a picture in the format of its suffix, with none of its source's metadata."""
    file_format = Image.registered_extensions()[path.suffix.lower()]
    with atomic_write(path) as partial:
        Image.fromarray(picture).save(partial, file_format, quality=WRITTEN_QUALITY)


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
    """A source of images in a given order. They have times only if a `rate` is given."""

    named_frames = True
    live = False

    def __init__(
        self, files: Sequence[Path], rate: float | None = None, *, with_folders: bool = False
    ):
        """`with_folders` calls each frame by its whole path, and not by its file's name."""
        self._with_folders = with_folders
        self.files = files
        self.rate = rate
        self.length: int | None = len(files)

    def __iter__(self) -> Iterator[Frame]:
        """Yield the images that can be read, and then raise if any could not."""
        failures = []
        for index, path in enumerate(self.files):
            try:
                frame = _read_frame(path, index, index / self.rate if self.rate else None)
            except MopnError as error:
                failures.append(str(error))
            else:
                yield replace(frame, file=str(path)) if self._with_folders else frame
        if len(failures) == len(self.files):
            raise MopnError(failures[0])
        if failures:
            raise IncompleteError(f"skipped {len(failures)} of {self.length} images: {failures[0]}")
