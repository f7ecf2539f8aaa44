"""What a user may choose about counting, and the engine that follows from it."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from mopn.counting.engine import Engine
from mopn.errors import UsageError
from mopn.model.engine import OpenVinoEngine
from mopn.model.file import ModelFile


@dataclass(frozen=True)
class Choices:
    model: str | os.PathLike[str] | None = None
    megapixels: float | None = None
    every_frame: bool = False
    device: Literal["cpu", "cuda"] = "cpu"

    def engine(self, threads: int | None = None) -> Engine:
        model = ModelFile.read(self.model).at_size(self.megapixels)
        if self.every_frame:
            model = replace(model, preprocessing=model.preprocessing.on_every_frame())
        if self.device == "cpu":
            return OpenVinoEngine(model, threads)
        if self.device != "cuda":
            raise UsageError(f"the device must be cpu or cuda, not {self.device!r}")
        from mopn.network.engine import TorchEngine

        return TorchEngine.on_gpu(model)
