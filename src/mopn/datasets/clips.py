"""Clips of labelled footage, the data sets that they make up, and splitting them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mopn.arrays import Mask, Picture, Points, Size, as_points
from mopn.model.card import Card, Credit
from mopn.video.frame import Frame, resize
from mopn.video.sizing import Sizing
from mopn.video.source import frames_at

VALIDATION_SHARE = 0.1  # of the labelled training frames


def inside(heads: Points, region: Mask) -> Points:
    """The heads that lie in `region`, a mask of the frame's size."""
    x, y = np.clip(heads.astype(int), 0, np.array(region.shape[::-1]) - 1).T
    return heads[region[y, x] > 0]


def masked(frame: Frame, region: Mask) -> Frame:
    """The frame, black outside `region`."""

    def picture(size: Size) -> Picture:
        return frame.picture(size) * (resize(region, size) > 0)[..., None]

    return replace(frame, picture=picture)


@dataclass(frozen=True, eq=False)
class Clip:
    """A video, or images in order, with the heads in some of its frames. A still has one frame."""

    footage: Path | tuple[Path, ...]
    heads: Mapping[int, Points]  # by frame index

    @classmethod
    def still(cls, image: Path, heads: object) -> "Clip":
        return cls((image,), {0: as_points(heads)})

    @property
    def is_still(self) -> bool:
        return not isinstance(self.footage, Path) and len(self.footage) == 1

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.footage,) if isinstance(self.footage, Path) else self.footage

    def only(self, indices: Sequence[int]) -> "Clip":
        """The same footage, with the labels of these frames alone."""
        return replace(self, heads={index: self.heads[index] for index in indices})

    def frames(self, warmup_frames: int = 0) -> Iterator[Frame]:
        """The frames from `warmup_frames` before the first labelled one to the last one."""
        return frames_at(self.footage, range(min(self.heads) - warmup_frames, max(self.heads) + 1))


@dataclass(frozen=True)
class Dataset:
    """Training and test clips, with the protocol by which results on them are compared."""

    credit: Credit
    train: Sequence[Clip]
    test: Sequence[Clip]
    sizing: Sizing  # the area at which its frames are counted
    sigma: float | None  # the customary blur of a head, in working pixels; None adapts to the crowd
    roi: Mask | None = None  # uint8, 1 inside the region of interest
    scored_in_roi: bool = False  # only heads inside the region count
    warmup_frames: int = 0  # counted, and not scored, before a clip's first labelled frame


def label_hashes(clips: Sequence[Clip]) -> list[str]:
    """A hash of the labels of each frame that has people, which identifies it on any machine."""
    return [
        hashlib.blake2b(as_points(heads).tobytes(), digest_size=5).hexdigest()
        for clip in clips
        for heads in clip.heads.values()
        if len(heads)
    ]


def frames_seen(card: Card, clips: Sequence[Clip]) -> int:
    """How many of these frames the model trained on, or chose its weights by."""
    seen = set(card.seen)
    return sum(name in seen for name in label_hashes(clips))


def frame_count(clips: Sequence[Clip]) -> int:
    """How many frames are labelled."""
    return sum(len(clip.heads) for clip in clips)


def hold_out(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Split off the last tenth of the labelled frames, contiguous in time, for validation."""
    total = frame_count(clips)
    remaining = total - max(1, round(total * VALIDATION_SHARE))
    train, validation = [], []
    for clip in clips:
        indices = sorted(clip.heads)
        early, late = indices[:remaining], indices[remaining:]
        remaining -= len(early)
        if early:
            train.append(clip.only(early))
        if late:
            validation.append(clip.only(late))
    return train, validation
