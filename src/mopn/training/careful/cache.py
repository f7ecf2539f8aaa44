"""Each training tile's tokens and targets, on disk.

The backbone takes ten times as long as the head, so it sees each tile only once.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor

from mopn.arrays import Array
from mopn.files import atomic_write
from mopn.training.careful.tiles import Targets

TOKENS = "tokens"  # the other tensors of a tile's file are the fields of `Targets`
SUFFIX = ".tile"


class TileCache:
    """A folder with a file for each tile, of about 1.4 MB.

    `origin` is whatever decides the tiles. Those of another origin are never read.
    """

    def __init__(self, folder: Path, origin: object):
        self._folder = folder
        self._prefix = hashlib.sha256(repr(origin).encode()).hexdigest()[:12]

    def _file(self, number: int) -> Path:
        return self._folder / f"{self._prefix}-{number}{SUFFIX}"

    def clear(self) -> None:
        """Deletes the tiles, and the folder unless it holds something else."""
        for file in self._folder.glob(f"*{SUFFIX}"):
            file.unlink()
        with suppress(OSError):
            self._folder.rmdir()

    def missing(self, tiles: int) -> list[int]:
        return [number for number in range(tiles) if not self._file(number).exists()]

    def add(self, number: int, tokens: Sequence[Array], targets: Targets) -> None:
        """Stores a tile's targets, and the tokens (1, tokens, channels) of each tapped block."""
        arrays = {name: cells.astype(np.float32) for name, cells in targets._asdict().items()}
        arrays[TOKENS] = np.concatenate(tokens).astype(np.float16)
        self._folder.mkdir(exist_ok=True)
        with atomic_write(self._file(number)) as partial:
            partial.write_bytes(safetensors.numpy.save(arrays))

    def batch(self, numbers: Array, device: torch.device) -> tuple[list[Tensor], dict[str, Tensor]]:
        """Reads these tiles' tokens by block, and their targets as (tiles, 1, rows, columns)."""
        tiles = [safetensors.torch.load_file(self._file(number)) for number in numbers]
        tokens = torch.stack([tile.pop(TOKENS) for tile in tiles], dim=1).to(device)
        targets = {
            name: torch.stack([tile[name] for tile in tiles])[:, None].to(device)
            for name in tiles[0]
        }
        return list(tokens.float()), targets
