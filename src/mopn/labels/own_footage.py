"""A user's own videos or folders, with a labels CSV for some of their frames."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from mopn.arrays import Size
from mopn.errors import MopnError
from mopn.labels.clips import Clip, Dataset, as_points
from mopn.labels.labels_csv import Row, read_rows
from mopn.labels.layout import find
from mopn.model.card import Credit
from mopn.model.preprocessing import REAL_TIME
from mopn.video.source import Source, open_source

EDGE_SLACK = 0.02  # of the picture's size: a head at the edge is often marked just beyond it


def _frame_finder(source: Source) -> Callable[[Row], int]:
    def spelling(name: str) -> str:
        return unicodedata.normalize("NFC", name)  # macOS stores accents apart from their letters

    names = {
        spelling(file.name): index for index, file in enumerate(source.files) if source.named_frames
    }

    def index_of(row: Row) -> int:
        if spelling(row.frame) in names:
            return names[spelling(row.frame)]
        whole = re.fullmatch(r"(\d+)([.,]00?)?", row.frame)
        if whole and (not source.named_frames or int(whole[1]) < len(names)):
            return int(whole[1])
        expected = "an index from 0" + (f" to {len(names) - 1}, or a file name" if names else "")
        raise MopnError(f"{row.place}: there is no frame {row.frame!r}; expected {expected}")

    return index_of


def labelled_clip(footage: Path, labels: Path, *, beyond_edges: bool = False) -> Clip:
    """Every row is checked against the footage, so that a mistake stops a run before it starts."""
    source, by_frame = open_source(footage), dict[int, list[Row]]()
    index_of = _frame_finder(source)
    for row in read_rows(labels):
        by_frame.setdefault(index_of(row), []).append(row)
    if not by_frame:
        raise MopnError(f"{labels} labels no frame")
    heads = {
        index: as_points([row.head for row in rows if row.head])
        for index, rows in sorted(by_frame.items())
    }
    clip = Clip(tuple(source.files) if source.named_frames else footage, heads)
    for frame in clip.frames():
        for row in by_frame.pop(frame.index, []):
            if not beyond_edges:
                _check_inside(row, frame.size)
    for rows in by_frame.values():
        raise MopnError(f"{rows[0].place}: {footage} ends before frame {rows[0].frame}")
    return clip


def _check_inside(row: Row, size: Size) -> None:
    if row.head and not all(
        -EDGE_SLACK <= value / side <= 1 + EDGE_SLACK
        for value, side in zip(row.head, size, strict=True)
    ):
        x, y = row.head
        raise MopnError(f"{row.place}: ({x:g}, {y:g}) is outside the {size[0]}x{size[1]} picture")


def labelled_clips(folder: Path) -> list[Clip]:
    """Each `NAME.csv` in a folder, with the video or the folder of images of the same name."""
    clips = []
    for labels in find(folder, "*.csv", "labelled footage"):
        footage = [
            path
            for path in folder.iterdir()
            if path != labels and labels.stem == (path.name if path.is_dir() else path.stem)
        ]
        if len(footage) != 1:
            raise MopnError(
                f"expected one video or folder named {labels.stem} beside {labels}, "
                f"found {len(footage)}"
            )
        clips.append(labelled_clip(footage[0], labels))
    return clips


def own_footage(root: Path, labels: Path | None = None) -> Dataset:
    """Without `train` and `test` folders, the same frames are offered to both."""
    if labels:
        train = test = [labelled_clip(root, labels)]
    elif (root / "train").is_dir() and (root / "test").is_dir():
        train, test = labelled_clips(root / "train"), labelled_clips(root / "test")
    else:
        train = test = labelled_clips(root)
    credit = Credit(name="The trainer's own footage", makers="Not recorded", terms="Not recorded")
    return Dataset(credit, train, test, REAL_TIME, sigma=None)
