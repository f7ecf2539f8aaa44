"""What is known about one counted frame."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from mopn.arrays import DensityMap, FlowField, Points, Size
from mopn.clock import RecordingClock
from mopn.counting.heads import find_heads
from mopn.counting.snapshot import Snapshot

if TYPE_CHECKING:
    from PIL import Image

    from mopn.drawing.options import Privacy

Problem = Literal["covered", "frozen", "blurred"]
Sight = Literal["clear", "doubtful", "lost"]


@dataclass(frozen=True, eq=False)
class Result:
    """The count, density map and optical flow of one frame."""

    frame: int
    """The frame's index in its source, from 0."""
    time: float | None
    """Seconds since the source's first frame. None for images, unless their rate was given.
    Seconds that were given to `Frames` stay as they are."""
    file: str | None
    """The image's file name. None for video and for images in memory."""
    size: Size
    """The frame's width and height, as a player shows it."""
    working_size: Size
    """The size at which the network saw the frame."""
    count: float
    """The estimated number of people: the sum of `density`."""
    density: DensityMap = field(repr=False)
    """People in each cell of a grid that covers the frame exactly. Never negative."""
    flow: FlowField | None = field(repr=False)
    """Movement (x, y) in the frame's pixels since the last counted frame, on a grid that covers the
    frame exactly. None where counting started afresh: a still, a first frame, a cut or a gap."""
    is_key: bool = True
    """Whether the network looked at this frame. If not, `density` is the last key frame's, moved
    along by the flow."""
    rate: float | None = None
    """The nominal number of counted frames a second: the source's rate, or `fps` if that is lower.
    None where frames have no times."""
    is_zoomed: bool = field(default=False, repr=False)
    """Whether parts of the frame may have been counted at different sizes."""
    problem: Problem | None = None
    """Why the count is not to be trusted, if the camera cannot see."""
    sight: Sight = field(default="clear", repr=False)
    """Doubtful while a problem is new, or may be on its way: no alert clears. Lost once a problem
    has lasted: that is an outage."""
    snapshot: Snapshot = field(default_factory=Snapshot, repr=False)
    """The picture on which `plot` draws. Only `Counter` fills it."""
    recording_clock: RecordingClock | None = field(default=None, repr=False)
    """Turns any `time` of this source into local time. None if its start is not known."""

    @property
    def clock(self) -> datetime | None:
        """The frame's local date and time, with its zone. None if the start is not known."""
        if self.recording_clock is None or self.time is None:
            return None
        return self.recording_clock.at(self.time)

    @cached_property
    def heads(self) -> Points:
        """Positions (x, y) in the frame's pixels: as many as `count`, rounded."""
        return find_heads(self.density, self.size, is_zoomed=self.is_zoomed)

    def plot(self, *, privacy: "Privacy" = "off") -> "Image.Image":
        """Draws the heat and the count on the frame, at its own size up to two megapixels."""
        from mopn.drawing.plot import plot

        return plot(self, privacy)

    def _repr_png_(self) -> bytes:
        """The picture that Jupyter shows."""
        from mopn.drawing.plot import notebook_png

        return notebook_png(self)
