"""Options that the commands for counting share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

from mopn.cli.terminal import say

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing
    from mopn.engines.base import Engine
    from mopn.scene.geometry import SceneGeometry


@Parameter(name="*")
@dataclass(kw_only=True)
class CountingOptions:
    model: Path | None = None
    """A .mopn file, instead of the default model."""
    scene: Path | None = None
    """A TOML file of zones, lines, a floor and alerts."""
    megapixels: float | None = None
    """Count at this size, instead of the one that is found to suit the scene."""
    every_frame: bool = False
    """Run the network on every frame of a video, not only on key frames. It is slower."""
    device: Literal["cpu", "cuda"] = "cpu"
    """cuda counts on a GPU, through torch."""

    def inputs(self) -> list[Path]:
        from mopn.model.file import DEFAULT_MODEL

        return [self.model or DEFAULT_MODEL, *filter(None, [self.scene])]

    def engine(self, threads: int | None = None) -> "Engine":
        from mopn.engines.options import EngineOptions

        return EngineOptions(
            model=self.model,
            megapixels=self.megapixels,
            every_frame=self.every_frame,
            device=self.device,
            threads=threads,
        ).engine()

    def geometry(self) -> "SceneGeometry | None":
        if self.scene is None:
            return None
        from mopn.scene.scene import Scene

        return Scene(self.scene).geometry


def scene_drawing(geometry: "SceneGeometry", *, guides: bool = False) -> "SceneDrawing":
    from mopn.drawing.shapes import SceneDrawing
    from mopn.drawing.text import undrawable

    if missing := undrawable(
        "".join([*geometry.zones, *(line.name for line in geometry.file.line)])
    ):
        say(f"No font on this machine has {missing!r}: install one, such as Noto, to draw them.")
    return SceneDrawing(geometry, guides=guides)
