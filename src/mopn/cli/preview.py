"""`mopn preview`: a picture from which to read and check a scene's coordinates."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.counting import (
    DEFAULT_OPTIONS,
    EngineFlags,
    PrivacyFlag,
    SceneFlag,
    input_files,
    read_geometry,
    scene_drawing,
)
from mopn.cli.terminal import say
from mopn.drawing.options import OVERLAY_PRIVACY
from mopn.engines.options import Engines
from mopn.errors import MopnError
from mopn.files import check_outputs, check_suffix

if TYPE_CHECKING:
    from mopn.scene.geometry import SceneGeometry


def _say_floor(geometry: "SceneGeometry") -> None:
    """Says what follows from the floor, if there is one, so that a wrong one is noticed."""
    if not geometry.floor:
        return
    say(f"The floor puts the camera {geometry.floor.camera_height:.1f} m up.")
    for name, area in geometry.areas.items():
        say(f"{name}: {area:,.1f} m²" if math.isfinite(area) else f"{name}: it reaches the horizon")


def preview(
    source: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    frame: int = 0,
    privacy: PrivacyFlag = None,
    scene: SceneFlag = None,
    options: EngineFlags = DEFAULT_OPTIONS,
) -> None:
    """Draw a scene on one frame, with rulers to read coordinates from.

    Parameters
    ----------
    source
        A video, an image or a folder of images.
    output
        The picture to write: .png or .jpg.
    frame
        The frame's index, from 0.
    """
    from mopn.counting.photographs import mark_photographs
    from mopn.counting.stream import count_still, may_hold_photographs
    from mopn.drawing.preview import write_preview
    from mopn.drawing.privacy import PrivacyFilter
    from mopn.scene.reader import SceneReader
    from mopn.video.images import WRITTEN_SUFFIXES
    from mopn.video.source import open_source

    frames = open_source(source)
    check_outputs([output], [*frames.files, *input_files(options, scene)])
    check_suffix(output, "a picture", *WRITTEN_SUFFIXES)
    geometry = read_geometry(scene)
    chosen = next((each for each in frames if each.index == frame), None)
    if chosen is None:
        raise MopnError(f"{source} has no frame {frame}")
    engines = Engines(options)
    is_photograph = may_hold_photographs(frames) and next(
        is_alone for is_alone, each in mark_photographs(frames) if each.index == frame
    )
    engine = engines.photographs if is_photograph else engines.video
    # An image has no time, and a scene whose alerts have `seconds` would refuse it.
    result = count_still(replace(chosen, time=0), engine)
    reading = SceneReader(geometry).read(result)
    chosen = PrivacyFilter(privacy or OVERLAY_PRIVACY).apply(chosen, result)
    if geometry is None:
        write_preview(chosen, reading, None, chosen.size, output)
        say(f"The picture's size is [{chosen.size[0]}, {chosen.size[1]}].")
    else:
        write_preview(chosen, reading, scene_drawing(geometry, guides=True), geometry.size, output)
        _say_floor(geometry)
    say(f"Wrote {output}.")
