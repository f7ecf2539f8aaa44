"""The tracker's tuning constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackerSettings:
    """How peaks of the density are found, and matched to tracks. Pixels are working pixels."""

    peak_spacing_px: float = 8.0
    """The side of the window in which only the highest peak is kept."""
    peak_radius_px: float = 16.0
    """Density that is further from its nearest peak belongs to nobody."""
    min_peak_density: float = 3e-4
    """People a pixel. A lower peak is noise."""
    min_people: float = 0.15
    """A peak that gathers fewer people is dropped."""
    chest_offset_px: float = 8.0
    """Flow is read this far below a head, because around the head is background."""
    gate_px: float = 9.0
    """How far from its predicted place any track may be found. Larger swaps more neighbours."""
    gate_px_per_second: float = 30.0
    """Widens the gate for each second since the track was last seen."""
    gate_per_px_moved: float = 1.1
    """Widens the gate for each pixel of predicted movement, so still people keep a narrow one."""
    hidden_cost_px_per_second: float = 2.0
    """Added to a match's cost while a track is hidden, so that tracks in sight choose first."""
    flow_weight: float = 0.6
    """From 0 to 1: how far the latest step is predicted by the flow, rather than the velocity."""
    max_hidden_seconds: float = 2.0
    """A track that is hidden for longer ends."""
    velocity_smoothing_seconds: float = 0.5
    """Longer gives steadier velocities, which follow a turn later."""
    people_smoothing_seconds: float = 1.0
    """Longer gives a steadier number of people in each track."""
    first_sighting_seconds: float = 0.1
    """In both smoothings, a track's first values weigh as much as this long a time."""
    settled_seconds: float = 0.25
    """A younger track's velocity is too noisy for speeds and arrows."""


TRACKING = TrackerSettings()
