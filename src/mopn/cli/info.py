"""`mopn info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.terminal import printable
from mopn.model.shipped import FAST_MODEL, locate_model

if TYPE_CHECKING:
    from mopn.model.file import ModelFile


def _lines(model: "ModelFile") -> Iterator[str]:
    card, scale = model.card, model.spec.scale
    areas = dict.fromkeys(f"{pixels / 1e6:.2f}" for pixels in (scale.min_pixels, scale.max_pixels))
    size = f"{' to '.join(areas)} megapixels"
    if scale.search:
        size = "found for each scene"
    if scale.zoom:
        size = "found for each part of a picture"
    figures = [f"{figure.footage}: {figure.result}" for figure in card.figures]
    if card.validation:
        figures.append(
            f"{card.validation['frames']:g} validation frames: MAE {card.validation['mae']:.2f}"
        )
    sections = {
        "Model": [
            f"Preset: {card.preset}, with {card.flow} flow",
            f"Working size: {size}",
            f"Started from: {card.started_from}",
            "Steps: " + ", ".join(f"{stage} {steps:,}" for stage, steps in card.steps.items()),
        ],
        "Data and terms": [f"{each.name} ({each.makers}): {each.terms}" for each in card.data],
        "Figures": figures or ["None recorded."],
        "Where it fails": card.limits or ["Not recorded: expect worse on footage unlike its data."],
    }
    for title, entries in sections.items():
        yield title
        yield from (f"  {entry}" for entry in entries)


def info(
    model: Path | None = None, /, *, as_json: Annotated[bool, Parameter(name="--json")] = False
) -> None:
    """Print a model's card: its data and their terms, its figures, and where it fails.

    Parameters
    ----------
    model
        fast, careful or a .mopn file. Left out: fast.
    as_json
        Print JSON instead of text.
    """
    from mopn.model.file import ModelFile

    loaded = ModelFile.read(
        FAST_MODEL if model is None or model == Path("default") else locate_model(model)
    )
    if as_json:
        print(loaded.card.model_dump_json(exclude={"seen"}))
    else:
        print(*map(printable, _lines(loaded)), sep="\n")
