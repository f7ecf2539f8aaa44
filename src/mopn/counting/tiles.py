"""Running a network that sees only one square tile over a whole picture."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from mopn.arrays import Array, Mask, Picture
from mopn.engines.base import Engine
from mopn.video.prefetch import prefetch

TILES_AHEAD = 3  # that the extractor is started on, so that no core waits

Outputs = dict[str, Array]  # a map of cells for each of the network's named outputs
Progress = Callable[[float], None]  # is told the share of one frame that has been counted


def ignore_progress(_done: float) -> None:
    pass


def _tile_starts(cells: int, tile_cells: int, overlap_cells: int) -> list[int]:
    """Spreads the fewest tiles along one axis that overlap enough. A lone tile is centred."""
    if cells <= tile_cells:
        return [(cells - tile_cells) // 2]
    tiles = math.ceil((cells - overlap_cells) / (tile_cells - overlap_cells))
    return np.linspace(0, cells - tile_cells, tiles).round().astype(int).tolist()


def _fade(tile_cells: int, overlap_cells: int) -> Array:
    """Weighs a tile's cells: little near its edge, where a head is seen without its body."""
    from_edge = np.minimum(np.arange(tile_cells), np.arange(tile_cells)[::-1]) + 0.5
    along_axis = np.minimum(from_edge / overlap_cells, 1).astype(np.float32) ** 2
    return np.outer(along_axis, along_axis)


def cut_square(picture: Picture, top: int, left: int, side: int) -> Picture:
    """Cuts a square, which is black where it reaches beyond the picture."""
    tile = np.zeros((side, side, 3), np.uint8)
    part = picture[max(top, 0) : top + side, max(left, 0) : left + side]
    tile[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return tile


def predict_tiles(
    picture: Picture,
    engine: Engine,
    wanted: Mask | None = None,
    on_progress: Progress = ignore_progress,
) -> tuple[Outputs, Mask]:
    """Runs the tiles that hold a `wanted` cell, or all, and blends them where they overlap.

    Gives the outputs, and which cells they cover.
    """
    architecture = engine.spec.architecture
    assert architecture.tiling is not None
    stride = architecture.density_stride
    side = architecture.tiling.side_px // stride
    overlap = architecture.tiling.overlap_px // stride
    rows, columns = picture.shape[0] // stride, picture.shape[1] // stride
    corners = [
        (top, left)
        for top, left in product(*(_tile_starts(cells, side, overlap) for cells in (rows, columns)))
        if wanted is None or _core(wanted, top, left, side, overlap // 2).any()
    ]
    started = (
        engine.extract(cut_square(picture, top * stride, left * stride, side * stride))
        for top, left in corners
    )
    fade = _fade(side, overlap)
    weights = np.zeros((rows, columns), np.float32)
    sums = {name: np.zeros_like(weights) for name in architecture.outputs}
    for number, wait_for_features in enumerate(prefetch(started, lambda _: TILES_AHEAD)):
        top, left = corners[number]
        in_picture = np.s_[max(top, 0) : top + side, max(left, 0) : left + side]
        in_tile = np.s_[max(-top, 0) : rows - top, max(-left, 0) : columns - left]
        weights[in_picture] += fade[in_tile]
        for name, output in engine.decode(wait_for_features()).outputs.items():
            sums[name][in_picture] += (output * fade)[in_tile]
        on_progress((number + 1) / len(corners))
    is_covered = weights > 0
    weights[~is_covered] = 1
    return {name: total / weights for name, total in sums.items()}, is_covered


def _core(cells: Array, top: int, left: int, side: int, margin: int) -> Array:
    """The cells of a tile, less the margins that it shares with its neighbours."""
    spans = []
    for start, length in zip((top, left), cells.shape, strict=True):
        end = start + side
        spans.append(
            slice(start + margin if start > 0 else 0, end - margin if end < length else None)
        )
    return cells[tuple(spans)]
