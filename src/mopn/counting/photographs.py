"""Telling a folder's unrelated photographs from the frames of a camera."""

from collections.abc import Iterable, Iterator

from mopn.arrays import GreyPicture, Size
from mopn.counting.keyframes import is_cut
from mopn.errors import MopnError
from mopn.flow.estimator import DisFlow
from mopn.flow.pyramid import PyramidLevel
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

MIN_CAMERA_FRAMES = 3  # related pictures in a row; two are more likely one photograph taken twice
BLANK_CONTRAST = 4  # a thumbnail whose greys have a lower standard deviation shows nothing
THUMBNAILS = Sizing.of(80 * 60)  # as the middle level of a flow pyramid, where cuts are judged


class _Matcher:
    """Compares each picture with the one before it."""

    def __init__(self) -> None:
        self._estimate_flow = DisFlow()
        self._size: Size | None = None
        self._previous: GreyPicture | None = None

    def follows_on(self, frame: Frame) -> bool:
        image = frame.grey(THUMBNAILS.fit(frame.size))
        earlier = self._previous if frame.size == self._size else None
        if earlier is not None and image.std() < BLANK_CONTRAST:
            return True  # a camera at night, or covered; the next is compared with the last sight
        self._size = frame.size
        self._previous = image
        if earlier is None:
            return False
        return not is_cut(PyramidLevel(image, earlier, self._estimate_flow(image, earlier)))


def mark_photographs(frames: Iterable[Frame]) -> Iterator[tuple[bool, Frame]]:
    """Gives each frame after whether it is a photograph, and not one of a run from a camera."""
    matcher = _Matcher()
    undecided: list[Frame] = []
    run_length = 0
    try:
        for frame in frames:
            if not matcher.follows_on(frame):
                yield from ((True, each) for each in undecided)
                undecided.clear()
                run_length = 0
            undecided.append(frame)
            run_length += 1
            if run_length >= MIN_CAMERA_FRAMES:
                yield from ((False, each) for each in undecided)
                undecided.clear()
    except MopnError:  # what could be read is counted before the error is told
        yield from ((True, each) for each in undecided)
        raise
    yield from ((True, each) for each in undecided)
