"""`mopn suggest`."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.terminal import progress_bar, say
from mopn.engines.options import EngineOptions
from mopn.errors import MopnError, UsageError

MOST_FRAMES = 200


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SuggestOptions(EngineOptions):
    """The engine's options, without a choice of key frames: between them, heads lag."""

    model: Path | None = None
    """fast, careful or a .mopn file. Left out: fast."""
    every_frame: bool = field(default=True, init=False)


def suggest(
    source: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    frames: int = 10,
    options: SuggestOptions | None = None,
) -> None:
    """Export the frames most worth labelling, with the model's guesses to correct.

    Parameters
    ----------
    source
        A video or a folder of images.
    output
        A new or empty folder.
    frames
        How many to export.
    """
    from mopn.annotations import suggesting
    from mopn.annotations.writing import export_suggestions
    from mopn.video.source import open_source

    if not 1 <= frames <= MOST_FRAMES:
        raise UsageError(f"--frames must be from 1 to {MOST_FRAMES}, not {frames}")
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise MopnError(
            f"cannot write {output}: it is not an empty folder, and may hold your labels"
        )
    footage = open_source(source)
    engine = (options or SuggestOptions()).engine()
    with TemporaryDirectory(prefix="mopn-") as spool, progress_bar() as bar:
        bar.add_task("Choosing frames", total=None)
        chosen = suggesting.suggest(footage, engine, frames, Path(spool))
        export_suggestions(chosen, output)
    counts = [len(each.heads) for each in chosen]
    say(
        f"Exported {len(chosen)} frames to {output}, with {min(counts)} to {max(counts)} "
        "model-labelled heads each."
    )
    say("Correct labels.csv, via.json or cvat.xml, and give it to mopn adapt with the same source.")
