"""Options that the commands for counting share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from mopn.cli.terminal import say

if TYPE_CHECKING:
    from mopn.model.engine import OpenVinoEngine
    from mopn.outputs.scene_drawing import SceneDrawing
    from mopn.scene.layout import Layout


@Parameter(name="*")
@dataclass(kw_only=True)
class CountingOptions:
    model: Path | None = None
    """A .mopn file, instead of the default model."""
    scene: Path | None = None
    """A TOML file of zones, lines, a floor and alerts."""
    megapixels: float | None = None
    """Count at this size, instead of the one that is found to suit the scene."""

    def inputs(self) -> list[Path]:
        from mopn.model.file import DEFAULT_MODEL

        return [self.model or DEFAULT_MODEL, *filter(None, [self.scene])]

    def engine(self, threads: int | None = None) -> "OpenVinoEngine":
        from mopn.model.engine import OpenVinoEngine
        from mopn.model.file import ModelFile

        return OpenVinoEngine(ModelFile.read(self.model).at_size(self.megapixels), threads)

    def layout(self) -> "Layout | None":
        if self.scene is None:
            return None
        from mopn.scene.scene import Scene

        return Scene(self.scene).layout


def scene_drawing(layout: "Layout", *, guides: bool = False) -> "SceneDrawing":
    from mopn.outputs.lettering import undrawable
    from mopn.outputs.scene_drawing import SceneDrawing

    if missing := undrawable("".join([*layout.zones, *(line.name for line in layout.file.line)])):
        say(f"No font on this machine has {missing!r}: install one, such as Noto, to draw them.")
    return SceneDrawing(layout, guides=guides)
