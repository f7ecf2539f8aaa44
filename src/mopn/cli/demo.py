"""`mopn demo`: a first count that needs no footage."""

import csv
from pathlib import Path
from statistics import fmean

from mopn.cli.count import count
from mopn.cli.terminal import say
from mopn.files import atomic_write

CLIP_FRAMES = 400
CLIP_FPS = 20


def _say_error(counts: Path, truth: list[int]) -> None:
    """Compares a counts CSV with each frame's true count."""
    rows = csv.DictReader(counts.read_text().splitlines())
    error = fmean(abs(float(row["count"]) - true) for row, true in zip(rows, truth, strict=True))
    say(f"Truth: mean {fmean(truth):.1f}, peak {max(truth)}. Mean absolute error: {error:.1f}.")


def demo(video: Path | None = None, /, *, folder: Path = Path("demo")) -> None:
    """Count a rendered clip of walking figures, or your own video, and make an overlay.

    Parameters
    ----------
    video
        Your own footage, instead of the rendered clip.
    folder
        Where the results go.
    """
    from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza, write_clip

    folder.mkdir(parents=True, exist_ok=True)
    counts = folder / "counts.csv"
    overlay = folder / "overlay.mp4"
    if video:
        count(str(video.expanduser()), output=counts, video=overlay)
    else:
        say("This clip is rendered, so its true counts are known. Real footage is harder.")
        clip = folder / "rendered.mp4"
        with atomic_write(clip) as partial:  # another run may be reading it
            true_heads = write_clip(Plaza(DEMO_SEED), partial, CLIP_FRAMES, CLIP_FPS)
        truth = [len(heads) for heads in true_heads]
        count(str(clip), output=counts, video=overlay)
        _say_error(counts, truth)
    say(f"Counts:  {counts.resolve()}")
    say(f"Overlay: {overlay.resolve()}")
