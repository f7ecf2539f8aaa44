"""Head positions as a labels CSV, written a frame at a time."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mopn.arrays import Points
from mopn.files import GrowingFile
from mopn.labels.formats.labels_csv import COLUMNS
from mopn.outputs.counts_csv import as_csv
from mopn.scene.readings import Reading
from mopn.video.frame import Frame


class HeadsCsv:
    def __init__(self, path: Path):
        self._file = GrowingFile(path)
        self._file.add(as_csv([COLUMNS]))

    def add(self, frame: int | str, heads: Points) -> None:
        points: Iterable[Sequence[str]] = [(f"{x:.1f}", f"{y:.1f}") for x, y in heads] or [("", "")]
        self._file.add(as_csv((frame, *point) for point in points))  # never some of a frame's heads

    def write(self, frame: Frame, reading: Reading) -> None:
        self.add(frame.index, reading.result.heads)

    def close(self) -> None:
        self._file.close()
