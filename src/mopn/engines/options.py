"""What a user may choose about running a model, and the engine that follows from it.

It imports little, because `mopn --help` reads it.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from mopn.errors import UsageError
from mopn.model.shipped import CAREFUL_MODEL, FAST_MODEL, locate_model

if TYPE_CHECKING:
    from mopn.engines.base import Engine
    from mopn.model.file import ModelFile

Device = Literal["cpu", "cuda"]
Precision = Literal["f32", "bf16"]
MAX_THREADS = 4096


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """The options that every command, `Counter` and the site file share."""

    model: Path | None = None
    """fast, careful or a .mopn file. Left out: careful for photographs, and fast for the rest."""
    megapixels: float | None = None
    """Count at this size, instead of the one that is found to suit the scene."""
    every_frame: bool = False
    """Run the network on every frame of a video, not only on key frames. It is slower."""
    device: Device = "cpu"
    """cuda counts on a GPU, through torch."""
    precision: Precision | None = None
    """The CPU's arithmetic, instead of the one that the model states."""
    threads: int | None = None
    """Run the network on this many threads, instead of one for each core."""

    def __post_init__(self) -> None:
        if self.device not in get_args(Device):
            raise UsageError(f"the device must be cpu or cuda, not {self.device!r}")
        if self.precision not in (None, *get_args(Precision)):
            raise UsageError(f"the precision must be f32 or bf16, not {self.precision!r}")
        if self.threads is not None and not (
            isinstance(self.threads, int) and 1 <= self.threads <= MAX_THREADS
        ):
            raise UsageError(
                f"threads must be a whole number from 1 to {MAX_THREADS}, not {self.threads!r}"
            )

    def with_model(self, model: Path | None) -> "EngineOptions":
        """These options alone, with another model. A copy of a `Counter` would load one at once."""
        values = {field.name: getattr(self, field.name) for field in fields(EngineOptions)}
        return replace(EngineOptions(**values), model=model)

    def for_photographs(self) -> "EngineOptions":
        """The same, with the careful model unless one is named."""
        return self if self.model else self.with_model(CAREFUL_MODEL)

    def model_path(self) -> Path:
        return locate_model(self.model) if self.model else FAST_MODEL

    def model_file(self) -> "ModelFile":
        """Reads the model, and applies the options that change how it counts."""
        from mopn.model.file import ModelFile

        model = ModelFile.read(self.model_path()).at_size(self.megapixels)
        if self.every_frame:
            model = replace(model, spec=model.spec.on_every_frame())
        return model

    def engine(self, model: "ModelFile | None" = None) -> "Engine":
        """Builds the engine. Give `model` if `model_file` has already read it."""
        model = model or self.model_file()
        if self.device == "cpu":
            from mopn.engines.openvino import OpenVinoEngine

            return OpenVinoEngine(model, threads=self.threads, precision=self.precision)
        from mopn.engines.torch import TorchEngine

        return TorchEngine.on_gpu(model)


class Engines:
    """The engine for video and the one for photographs. They are one if a model was named."""

    def __init__(self, options: EngineOptions):
        self._options = options
        self.video = options.engine()

    @cached_property
    def photographs(self) -> "Engine":
        """Built when first needed, because its model is large."""
        return self._options.for_photographs().engine() if self.differ else self.video

    @property
    def differ(self) -> bool:
        return self._options.model is None
