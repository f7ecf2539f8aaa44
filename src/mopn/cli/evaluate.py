"""`mopn evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.counting import DEFAULT_OPTIONS, EngineFlags, input_files
from mopn.cli.data_flags import DataFlags
from mopn.cli.terminal import progress_bar, say
from mopn.errors import MopnError
from mopn.files import check_outputs, check_suffix, lock_outputs

ROWS = {
    "frames": ("frames", "d"),
    "mae": ("MAE", ".3f"),
    "rmse": ("RMSE", ".3f"),
    "relative_error": ("relative error", ".1%"),
    "bias": ("bias", "+.3f"),
    "game1": ("GAME(1)", ".3f"),
    "game2": ("GAME(2)", ".3f"),
    "game3": ("GAME(3)", ".3f"),
    "jitter": ("jitter", ".3f"),
}


def evaluate(
    folder: Path,
    /,
    *,
    data: DataFlags,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    plot: Path | None = None,
    options: EngineFlags = DEFAULT_OPTIONS,
) -> None:
    """Score a model on a data set's test frames, counting them as `count` would.

    Parameters
    ----------
    folder
        The data set.
    as_json
        Print JSON instead of a table.
    plot
        Also draw predicted against true counts, as .png, .svg or .pdf.
    """
    from mopn.datasets.clips import frame_count, frames_seen
    from mopn.evaluation.metrics import Scores, compare

    dataset = data.load(folder, data.policy())
    if all(clip.is_still for clip in dataset.test):
        options = options.for_photographs()
    model = options.model_file()
    if not (total := frame_count(dataset.test)):
        raise MopnError(f"{folder} holds no test frames of {dataset.credit.name}")
    if plot:
        from mopn.evaluation.plots import plot_counts

        check_outputs([plot], [*data.input_files(dataset), *input_files(options, None)])
        check_suffix(plot, "a plot", ".png", ".svg", ".pdf")
    if seen := frames_seen(model.card, dataset.test):
        say(f"Warning: the model trained on {seen} of these {total} frames: scores flatter it.")
    with lock_outputs([plot] if plot else []), progress_bar() as bar:
        engine = options.engine(model)
        compared = compare(engine, dataset.test, dataset, data.flow_method())
        comparisons = list(bar.track(compared, total, description="Scoring"))
    scores = asdict(Scores.of(comparisons))
    if as_json:
        print(json.dumps({"dataset": dataset.credit.name, **scores, "frames_trained_on": seen}))
    else:
        for key, (name, form) in ROWS.items():
            print(f"{name:<15}{'-' if scores[key] is None else format(scores[key], form):>9}")
    if plot:
        plot_counts(comparisons, plot)
