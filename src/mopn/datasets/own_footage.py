"""A user's own videos or folders, with labels for some of their frames."""

from collections.abc import Callable
from pathlib import Path

from mopn.annotations.frame_names import FrameNames
from mopn.annotations.policy import LabelPolicy
from mopn.annotations.reading import read_annotations
from mopn.arrays import Points, Size, as_points
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.folders import find
from mopn.errors import MopnError
from mopn.model.card import Credit
from mopn.model.spec import REAL_TIME
from mopn.video.frame import Frame
from mopn.video.source import frames_at, open_source

OWN = Credit(name="The trainer's own footage", makers="Not recorded", terms="Not recorded")
UNSAID = LabelPolicy()


def labelled_clip(
    footage: Path,
    labels: Path,
    meaning: LabelPolicy = UNSAID,
    lead: int = 0,
    keep: Callable[[Frame], object] = lambda _: None,
) -> Clip:
    """Every mark is checked against the footage, so that a mistake stops a run before it starts.

    On the way, `keep` is shown each labelled frame and the `lead` frames before it.
    """
    source = open_source(footage)
    marks = FrameNames(source).group(meaning.people(read_annotations(labels)))
    if not marks:
        raise MopnError(f"{labels} labels no frame")
    files = tuple(source.files) if source.named_frames else footage
    sizes: dict[int, Size] = {}
    for frame in frames_at(files, {index - back for index in marks for back in range(lead + 1)}):
        sizes[frame.index] = frame.size
        keep(frame)
    for index in sorted(marks.keys() - sizes.keys()):
        raise MopnError(f"{marks[index][0].place}: {footage} ends before frame {index}")
    meaning.check_boxes([(mark, sizes[index]) for index in marks for mark in marks[index]])

    def heads(index: int) -> Points:
        size = sizes[index]
        return as_points(
            [meaning.head(each, each.shape, size) for each in marks[index] if each.shape]
        )

    return Clip(files, {index: heads(index) for index in marks})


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


def own_footage(root: Path, labels: Path | None = None, meaning: LabelPolicy = UNSAID) -> Dataset:
    """Without `train` and `test` folders, the same frames are offered to both."""
    if labels:
        train = test = [labelled_clip(root, labels, meaning)]
    elif (root / "train").is_dir() and (root / "test").is_dir():
        train, test = labelled_clips(root / "train"), labelled_clips(root / "test")
    else:
        train = test = labelled_clips(root)
    return Dataset(OWN, train, test, REAL_TIME, sigma=None)
