"""Counting labelled clips, as `mopn count` would, beside their labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from mopn.arrays import size_of
from mopn.counting.engine import Engine
from mopn.counting.pipeline import count_frames
from mopn.labels.clips import Clip, Dataset, inside, masked
from mopn.labels.scores import Comparison
from mopn.model.flow import FlowMethod, dis
from mopn.video.frame import resize


def compare(
    engine: Engine,
    clips: Sequence[Clip],
    dataset: Dataset,
    flow: FlowMethod | None = dis,
) -> Iterator[Comparison]:
    roi, masks = dataset.roi, engine.preprocessing.masks_roi
    for number, clip in enumerate(clips):
        frames = clip.frames(dataset.lead)
        if roi is not None and masks:
            frames = (masked(frame, roi) for frame in frames)
        for frame, result in count_frames(frames, engine, flow):
            if frame.index not in clip.heads:
                continue
            density, heads = result.density, clip.heads[frame.index]
            if roi is not None and dataset.scored_in_roi:
                heads = inside(heads, roi)
                if not masks:
                    density = density * resize(roi.astype(np.float32), size_of(density))
            yield Comparison.of(number, frame.index, density, heads, frame.size)
