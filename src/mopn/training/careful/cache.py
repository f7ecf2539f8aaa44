"""Each training tile's tokens and targets, on disk.

The backbone is frozen and takes ten times as long as the head, so it sees each tile only once.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from mopn.arrays import Picture
from mopn.files import atomic_write
from mopn.nn.transformer import TransformerExtractor
from mopn.training.careful.tiles import Targets

TOKENS = "tokens"  # the other tensors of a tile's file are the fields of `Targets`


class TileCache:
    """A folder with a file for each tile, of about 1.4 MB."""

    def __init__(self, folder: Path, extractor: TransformerExtractor):
        self._folder = folder
        self._extractor = extractor

    def _file(self, number: int) -> Path:
        return self._folder / f"{number}.safetensors"

    def clear(self) -> None:
        """Deletes the tiles, and the folder unless it holds something else."""
        for file in self._folder.glob("*.safetensors"):
            if file.stem.isdecimal():
                file.unlink()
        with suppress(OSError):
            self._folder.rmdir()

    def missing(self, tiles: int) -> list[int]:
        return [number for number in range(tiles) if not self._file(number).exists()]

    @torch.no_grad()
    def add(self, number: int, picture: Picture, targets: Targets) -> None:
        """Runs the backbone on a tile, and stores its tokens with its targets."""
        pictures = torch.tensor(picture[None], device=self._extractor.mean.device)
        tensors = {name: torch.tensor(cells).float() for name, cells in targets._asdict().items()}
        tensors[TOKENS] = torch.cat(self._extractor.tokens(pictures)).half().cpu()
        self._folder.mkdir(exist_ok=True)
        with atomic_write(self._file(number)) as partial:
            partial.write_bytes(safetensors.torch.save(tensors))

    def batch(self, numbers: Sequence[int]) -> tuple[list[Tensor], dict[str, Tensor]]:
        """Reads these tiles' feature maps, and their targets as (tiles, 1, rows, columns)."""
        device = self._extractor.mean.device
        tiles = [safetensors.torch.load_file(self._file(number)) for number in numbers]
        tokens = torch.stack([tile.pop(TOKENS) for tile in tiles], dim=1).to(device)
        features = [self._extractor.as_map(block).float() for block in tokens]
        targets = {
            name: torch.stack([tile[name] for tile in tiles])[:, None].to(device)
            for name in tiles[0]
        }
        return features, targets
