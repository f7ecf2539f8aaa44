"""Pictures to publish: one for each photograph, or the fullest frame of any source."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mopn.csv_text import distinct
from mopn.drawing.overlay import draw_still
from mopn.errors import UsageError
from mopn.files import check_outputs, check_suffix
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.images import WRITTEN_SUFFIXES, write_image
from mopn.video.sizing import Sizing
from mopn.video.source import Source

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

PICTURE_SIZING = Sizing(min_pixels=960 * 540, max_pixels=3840 * 2160)


def _names(images: Sequence[Path]) -> list[str]:
    """A name for each image's picture. They differ even where letter case is ignored."""
    folded = distinct(image.stem.lower() for image in images)
    return [
        f"{image.stem}{name.removeprefix(image.stem.lower())}.jpg"
        for image, name in zip(images, folded, strict=True)
    ]


class Pictures:
    """Writes each image into a folder; or to one file, the frame with the most people."""

    def __init__(self, target: Path, source: Source, scene: "SceneDrawing | None"):
        """`target` is a folder if it exists as one, or has no suffix. Nothing is written yet."""
        self._scene = scene
        self._fullest: tuple[Frame, Reading] | None = None
        self._folder = target if target.is_dir() or not target.suffix else None
        self.file = None if self._folder else target  # the one that is written at the end
        if self._folder and source.named_frames:
            self._paths = [target / name for name in _names(source.files)]
        elif self._folder:
            raise UsageError(
                f"cannot write {target}: a video gives one picture, of its fullest frame, "
                "so name a file such as peak.jpg"
            )
        else:
            check_suffix(target, "a picture", *WRITTEN_SUFFIXES)
            self._paths = [target]

    def check(self, files_in_use: Sequence[Path]) -> None:
        """Refuses, before any work, pictures that cannot be made or would destroy a file in use."""
        if self._folder and not self._folder.is_dir():
            if self._folder.exists():
                raise UsageError(f"cannot write into {self._folder}: it is not a folder")
            check_outputs([self._folder], files_in_use)
        else:
            check_outputs(self._paths, files_in_use)

    def write(self, frame: Frame, reading: Reading) -> None:
        if self._folder:
            self._folder.mkdir(exist_ok=True)
            self._save(frame, reading, self._paths[frame.index])
        elif self._fullest is None or _fullness(reading) > _fullness(self._fullest[1]):
            self._fullest = (frame, reading)

    def close(self) -> None:
        if self._fullest:
            self._save(*self._fullest, self._paths[0])

    def _save(self, frame: Frame, reading: Reading, path: Path) -> None:
        write_image(draw_still(frame, reading, PICTURE_SIZING.fit(frame.size), self._scene), path)


def _fullness(reading: Reading) -> tuple[bool, float]:
    """Ranks any frame in which the camera could see above those in which it could not."""
    return not reading.result.problem, reading.result.count
