"""Loading a user's own videos or folders, with labels for some of their frames."""

from collections.abc import Callable
from pathlib import Path

from mopn.annotations.frame_names import FrameNames
from mopn.annotations.policy import DEFAULT_POLICY, LabelPolicy
from mopn.annotations.reading import read_annotations
from mopn.arrays import Points, Size, as_points
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.folders import find
from mopn.errors import MopnError
from mopn.model.card import Credit
from mopn.model.spec import REAL_TIME
from mopn.video.frame import Frame
from mopn.video.source import frames_at, open_source

OWN_FOOTAGE_CREDIT = Credit(
    name="The trainer's own footage", makers="Not recorded", terms="Not recorded"
)


def labelled_clip(
    footage: Path,
    labels: Path,
    policy: LabelPolicy = DEFAULT_POLICY,
    warmup_frames: int = 0,
    keep: Callable[[Frame], object] = lambda _: None,
) -> Clip:
    """Read a label file, and find the frames of `footage` that it labels.

    Every annotation is checked against its frame, so that a mistake stops a run before it starts.
    On the way, `keep` is called with each labelled frame and the `warmup_frames` before it.
    """
    source = open_source(footage)
    people = policy.select_people(read_annotations(labels, footage))
    by_frame = FrameNames(source).group(people)
    if not by_frame:
        raise MopnError(f"{labels} labels no frame")
    files = tuple(source.files) if source.named_frames else footage
    wanted = {index - back for index in by_frame for back in range(warmup_frames + 1)}
    sizes: dict[int, Size] = {}
    for frame in frames_at(files, wanted):
        sizes[frame.index] = frame.size
        keep(frame)
    if missing := by_frame.keys() - sizes.keys():
        first = min(missing)
        raise MopnError(f"{by_frame[first][0].location}: {footage} ends before frame {first}")
    policy.check_boxes([(each, sizes[index]) for index in by_frame for each in by_frame[index]])

    def heads(index: int) -> Points:
        size = sizes[index]
        return as_points(
            [policy.head(each, each.shape, size) for each in by_frame[index] if each.shape]
        )

    return Clip(files, {index: heads(index) for index in by_frame})


def labelled_clips(folder: Path) -> list[Clip]:
    """A clip for each `NAME.csv` in a folder, from the video or folder of images called NAME."""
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


def own_footage(
    root: Path, labels: Path | None = None, policy: LabelPolicy = DEFAULT_POLICY
) -> Dataset:
    """Load one video or folder with its `labels`, or else a folder of labelled clips.

    Without `train` and `test` folders in it, the same frames are offered to both.
    """
    if labels:
        train = test = [labelled_clip(root, labels, policy)]
    elif (root / "train").is_dir() and (root / "test").is_dir():
        train, test = labelled_clips(root / "train"), labelled_clips(root / "test")
    else:
        train = test = labelled_clips(root)
    return Dataset(OWN_FOOTAGE_CREDIT, train, test, REAL_TIME, sigma=None)
