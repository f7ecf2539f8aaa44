"""`mopn preview`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.counting import CountingOptions, scene_drawing
from mopn.cli.terminal import say
from mopn.errors import MopnError
from mopn.files import check_outputs, check_suffix


def preview(
    source: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    frame: int = 0,
    options: CountingOptions | None = None,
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
    from dataclasses import replace

    from mopn.counting.pipeline import count_frames
    from mopn.drawing.preview import write_preview
    from mopn.scene.analyzer import SceneAnalyzer
    from mopn.scene.readings import Reading
    from mopn.video.source import open_source

    options, footage = options or CountingOptions(), open_source(source)
    check_outputs([output], [*footage.files, *options.inputs()])
    check_suffix(output, "a picture", ".png", ".jpg", ".jpeg")
    geometry = options.geometry()
    if not (chosen := next((each for each in footage if each.index == frame), None)):
        raise MopnError(f"{source} has no frame {frame}")
    ((_, result),) = count_frames([replace(chosen, time=0)], options.engine())
    if geometry is None:
        write_preview(chosen, Reading(result), None, chosen.size, output)
        say(f"The picture's size is [{chosen.size[0]}, {chosen.size[1]}].")
    else:
        drawing = scene_drawing(geometry, guides=True)
        write_preview(chosen, SceneAnalyzer(geometry).read(result), drawing, geometry.size, output)
        if geometry.floor:
            say(f"The floor puts the camera {geometry.floor.camera_height:.1f} m up.")
            for name, area in geometry.areas.items():
                say(
                    f"{name}: {area:,.1f} m²"
                    if area < float("inf")
                    else f"{name}: it reaches the horizon"
                )
    say(f"Wrote {output}.")
