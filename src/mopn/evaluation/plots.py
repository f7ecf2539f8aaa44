"""Plotting learning curves, and predicted against true counts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mopn.evaluation.metrics import Comparison
from mopn.files import atomic_write

CURVE_POINTS = 60  # a loss curve is averaged down to this many
DOTS_PER_INCH = 110


def _save(figure: Figure, path: Path) -> None:
    with atomic_write(path) as partial:
        figure.savefig(partial, format=path.suffix[1:], dpi=DOTS_PER_INCH)


def plot_learning(
    losses: Mapping[str, Sequence[float]], validations: Sequence[Mapping[str, Any]], path: Path
) -> None:
    """Plot a column for each stage of training: its loss above, its validation MAE below."""
    figure = Figure((4 * len(losses) + 1, 6), layout="constrained")
    columns = figure.subplots(2, len(losses), sharex="col", squeeze=False).T
    for (above, below), (stage, values) in zip(columns, losses.items(), strict=True):
        windows = np.array_split(np.arange(len(values)), min(len(values), CURVE_POINTS))
        last_steps = [window[-1] + 1 for window in windows]
        mean_losses = [np.take(values, window).mean() for window in windows]
        above.plot(last_steps, mean_losses, ".-")
        above.set(title=stage, ylabel="training loss")
        checks = [each for each in validations if each["stage"] == stage]
        below.plot([each["step"] for each in checks], [each["mae"] for each in checks], "o-")
        below.set(xlabel="step", ylabel="validation MAE", ylim=(0, None))
    _save(figure, path)


def plot_counts(comparisons: Sequence[Comparison], path: Path) -> None:
    """Plot predicted against true counts, and both of them frame by frame."""
    true = [each.true.sum() for each in comparisons]
    predicted = [each.predicted.sum() for each in comparisons]
    figure = Figure((13, 4), layout="constrained")
    scatter, over_time = figure.subplots(1, 2, width_ratios=(1, 2.4))
    scatter.scatter(true, predicted, s=8, alpha=0.4)
    scatter.axline((true[0], true[0]), slope=1, color="black", linewidth=0.8)
    scatter.set(xlabel="true count", ylabel="predicted count")
    over_time.plot(true, color="black", linewidth=0.8, label="true")
    over_time.plot(predicted, linewidth=0.8, label="predicted")
    over_time.set(xlabel="scored frame", ylabel="count")
    over_time.legend()
    _save(figure, path)
