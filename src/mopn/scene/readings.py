"""What a scene makes of one frame: its zones, lines, alerts and tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from mopn.counting.result import Result
from mopn.scene.measures import Measurement, all_series
from mopn.scene.rows import as_dict, cells_of
from mopn.tracking.tracks import Tracks

if TYPE_CHECKING:
    from PIL import Image

    from mopn.drawing.options import Privacy
    from mopn.scene.geometry import SceneGeometry

MAX_STEP_SECONDS = 0.35  # between frames, on average: any longer, and tracks swap with neighbours
GAP_SECONDS = 1.0  # one step that is longer ends every track


@dataclass(frozen=True)
class ZoneReading:
    """The people in a zone, and how they move."""

    count: float
    per_m2: float | None  # None without a floor, or where the zone reaches the horizon
    speed: float | None  # metres a second with a floor, else the scene's pixels a second
    direction: float | None  # degrees clockwise from up, in the picture


class Crossings(NamedTuple):
    """The people who have crossed a line, each way."""

    entered: int
    left: int


def threshold_in_words(above: float, unit: str) -> str:
    return f"above {above:g} {'people' if unit == 'people' else 'per m²'}"


@dataclass(frozen=True)
class Event:
    """The start or the end of an alert."""

    event: Literal["start", "end"]
    alert: int  # its place in the scene file, from 1; an end has the number of its start
    zone: str | None
    above: float
    unit: str
    frame: int
    time: float | None
    since: float | None  # when the threshold was first exceeded
    value: float
    peak: float
    cut_short: bool = False  # it ended only because the footage, its scene or the sight did

    @property
    def happened(self) -> str:
        """What the alert did, in words."""
        if self.event == "start":
            return "started"
        return "was cut short" if self.cut_short else "ended"

    @property
    def subject(self) -> str:
        """The alert's place and threshold, in words."""
        return f"{self.zone or 'the whole picture'} {self.threshold}"

    @property
    def threshold(self) -> str:
        """The alert's threshold, in words."""
        return threshold_in_words(self.above, self.unit)


@dataclass(frozen=True, eq=False)
class Reading:
    """A frame's result, and what its scene makes of it. Without a scene, only the result."""

    result: Result
    """The frame's result, less the regions to ignore."""
    zones: Mapping[str, ZoneReading] = field(default_factory=dict)
    lines: Mapping[str, Crossings | None] = field(default_factory=dict)
    """Running totals. None where this frame is too long after the last to follow anyone."""
    alerts: Sequence[Event] = ()
    """The start of each alert that is on, with its peak so far."""
    events: Sequence[Event] = ()
    """The alerts that started or ended at this frame."""
    tracks: Tracks = field(default_factory=Tracks.empty, repr=False)
    """Who was being followed at the latest key frame. Empty in a scene with no zone or line."""
    crossed: Mapping[str, Crossings] = field(default_factory=dict)
    """What this frame added to each total that is not None."""
    has_floor: bool = False
    """Whether the scene has a floor, and so measures in metres."""
    geometry: "SceneGeometry | None" = field(default=None, repr=False)
    """The shapes that `plot` draws. Only `Scene` fills it."""

    def measurements(self) -> list[Measurement]:
        """Return every number of this frame, in the order of the CSV's columns."""
        return [
            measure.take(self, name)
            for measure, name in all_series(self.zones, self.lines)
            if self.has_floor or not measure.needs_floor
        ]

    def row(self) -> dict[str, float | str | None]:
        """Return the CSV's row as a flat dict, with numbers as numbers and None for empty cells."""
        return as_dict(cells_of(self))

    def plot(self, *, privacy: "Privacy" = "off") -> "Image.Image":
        """Draw what `Result.plot` does, and the scene with its numbers."""
        from mopn.drawing.plot import plot

        return plot(self, privacy)

    def _repr_png_(self) -> bytes:
        """The picture that Jupyter shows."""
        from mopn.drawing.plot import notebook_png

        return notebook_png(self)
