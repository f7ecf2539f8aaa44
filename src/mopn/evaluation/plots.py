"""Pictures for researchers: learning curves, and predicted against true."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mopn.evaluation.metrics import Comparison
from mopn.files import replacing

CURVE_POINTS = 60


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, format=path.suffix[1:], dpi=110)


def plot_learning(
    losses: Mapping[str, Sequence[float]], validations: Sequence[Mapping[str, Any]], path: Path
) -> None:
    figure = Figure((4 * len(losses) + 1, 6), layout="constrained")
    columns = figure.subplots(2, len(losses), sharex="col", squeeze=False).T
    for (above, below), (stage, values) in zip(columns, losses.items(), strict=True):
        spans = np.array_split(np.arange(len(values)), min(len(values), CURVE_POINTS))
        above.plot(
            [span[-1] + 1 for span in spans], [np.take(values, span).mean() for span in spans], ".-"
        )
        above.set(title=stage, ylabel="training loss")
        checks = [each for each in validations if each["stage"] == stage]
        below.plot([each["step"] for each in checks], [each["mae"] for each in checks], "o-")
        below.set(xlabel="step", ylabel="validation MAE", ylim=(0, None))
    _save(figure, path)


def plot_counts(comparisons: Sequence[Comparison], path: Path) -> None:
    true = [each.true.sum() for each in comparisons]
    predicted = [each.predicted.sum() for each in comparisons]
    figure = Figure((13, 4), layout="constrained")
    against, over_time = figure.subplots(1, 2, width_ratios=(1, 2.4))
    against.scatter(true, predicted, s=8, alpha=0.4)
    against.axline((true[0], true[0]), slope=1, color="black", linewidth=0.8)
    against.set(xlabel="true count", ylabel="predicted count")
    over_time.plot(true, color="black", linewidth=0.8, label="true")
    over_time.plot(predicted, linewidth=0.8, label="predicted")
    over_time.set(xlabel="scored frame", ylabel="count")
    over_time.legend()
    _save(figure, path)
