"""The options that `count`, `batch`, `serve` and `preview` share, and the files that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.terminal import say
from mopn.drawing.options import Privacy
from mopn.engines.options import EngineOptions
from mopn.model.shipped import SHIPPED_MODELS

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing
    from mopn.scene.geometry import SceneGeometry

# Each field of `EngineOptions` becomes an option, with its docstring as the help.
EngineFlags = Annotated[EngineOptions, Parameter(name="*")]
DEFAULT_OPTIONS = EngineOptions()
FingerprintFlag = Annotated[
    str | None, Parameter(help="Trust the camera's own certificate, by its SHA-256 fingerprint.")
]
PrivacyFlag = Annotated[
    Privacy | None,
    Parameter(
        help="Blur pictures, or draw on a background with nobody in it. Left out, reports are "
        "blurred and other pictures are not."
    ),
]
StartFlag = Annotated[
    str | None,
    Parameter(
        help="When the footage began, as 2026-03-14T08:00, instead of what its name or tag says."
    ),
]
TimezoneFlag = Annotated[
    str | None,
    Parameter(
        help="The footage's time zone, as Europe/Berlin or +05:30, instead of this computer's.",
        allow_leading_hyphen=True,
    ),
]
SceneFlag = Annotated[
    Path | None, Parameter(help="A TOML file of zones, lines, a floor and alerts.")
]


def input_files(options: EngineOptions, scene: Path | None) -> list[Path]:
    """Lists the files that the options name, which no output may overwrite."""
    models = [options.model_path(), *SHIPPED_MODELS.values()]
    return [*models, scene] if scene else models


def read_geometry(scene: Path | None) -> "SceneGeometry | None":
    if scene is None:
        return None
    from mopn.scene.scene import Scene

    return Scene(scene).geometry


def scene_drawing(geometry: "SceneGeometry", *, guides: bool = False) -> "SceneDrawing":
    """Prepares to draw a scene, and warns of characters in its names that no font has."""
    from mopn.drawing.shapes import SceneDrawing
    from mopn.drawing.text import undrawable

    names = [*geometry.zones, *(line.name for line in geometry.file.line)]
    if missing := undrawable("".join(names)):
        say(f"No font has {missing!r}: install one, and name it as font.family in a matplotlibrc.")
    return SceneDrawing(geometry, guides=guides)
