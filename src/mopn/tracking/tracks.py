"""The people who are being followed."""

from dataclasses import dataclass

import numpy as np

from mopn.arrays import Array, Points
from mopn.tracking.settings import TRACKING


@dataclass(frozen=True, eq=False)
class Tracks:
    """A table with a row for each track. The order of the rows changes, so go by `ids`.

    A track follows one peak of the density, so in a thick crowd it may stand for several people.
    Lengths are in the scene's pixels in a `Reading`, and in working pixels in the tracker.
    """

    ids: Array
    """Whole numbers from 1. Each lasts as long as its track, and no stream uses one twice."""
    places: Points
    """Where each head was last seen."""
    velocities: Points
    """Pixels a second, smoothed."""
    flow_displacements: Points
    """How far the optical flow alone has carried each track since it began."""
    people: Array
    """How many people each track stands for."""
    ages: Array
    """Seconds from each track's first sighting to its last."""
    hidden_seconds: Array
    """Seconds from each track's last sighting to the latest key frame: 0 while it is in sight."""
    metres: Points | None = None
    """The floor under each head, in the scene file's metres. None without a floor, and NaN for a
    head above the horizon."""

    @classmethod
    def empty(cls) -> "Tracks":
        return cls(
            ids=np.empty(0, int),
            places=np.empty((0, 2)),
            velocities=np.empty((0, 2)),
            flow_displacements=np.empty((0, 2)),
            people=np.empty(0),
            ages=np.empty(0),
            hidden_seconds=np.empty(0),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def _columns(self) -> dict[str, Array]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def select(self, rows: Array) -> "Tracks":
        """Return the rows that a mask or a list of indices picks."""
        return Tracks(**{name: column[rows] for name, column in self._columns().items()})

    def settled(self) -> "Tracks":
        """Return the tracks that are in sight, and old enough for their velocity to be trusted."""
        return self.select((self.ages >= TRACKING.settled_seconds) & (self.hidden_seconds == 0))

    def joined(self, other: "Tracks") -> "Tracks":
        """Return these rows, followed by those of `other`."""
        columns = {
            name: np.concatenate([column, getattr(other, name)])
            for name, column in self._columns().items()
        }
        return Tracks(**columns)

    def scaled(self, factors: Array) -> "Tracks":
        """Return a copy for a picture that is larger by `factors`, in x and in y."""
        columns = {name: column.copy() for name, column in self._columns().items()}
        for name in ("places", "velocities", "flow_displacements"):
            columns[name] *= factors
        return Tracks(**columns)
