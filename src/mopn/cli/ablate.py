"""`mopn ablate`: measures what the motion decoder and its flow are worth."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

from cyclopts import Parameter, validators

from mopn.cli.data_flags import DEFAULT_RECIPE, DataFlags, RecipeFlags, training_progress
from mopn.cli.terminal import say
from mopn.files import lock_outputs

Positive = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def _mean_and_deviation(values: list[float | None]) -> str:
    """Formats one score of all the seeds as a cell of the table."""
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    if len(known) == 1:
        return f"{known[0]:.3f}"
    return f"{fmean(known):.3f} ± {stdev(known):.3f}"


def ablate(
    folder: Path,
    /,
    *,
    data: DataFlags,
    output: Annotated[Path, Parameter(alias="-o")],
    seeds: Positive = 3,
    steps: Positive = 500,
    options: RecipeFlags = DEFAULT_RECIPE,
) -> None:
    """Compare the baseline, a moving average, and the motion decoder with less and less flow.

    Parameters
    ----------
    folder
        The data set.
    output
        A folder for each run's checkpoint and scores. Run the command again to resume.
    seeds
        How many times to repeat it all.
    steps
        How long each arm trains on from its seed's baseline, whose length --epochs sets.
    """
    from mopn.evaluation.metrics import Scores
    from mopn.training.ablation import Ablation
    from mopn.training.configure import configure
    from mopn.training.hardware import start_accelerator

    config, initial_weights = configure(folder, data, options, policy=data.policy())
    arms: dict[str, list[Scores]] = {}
    output.mkdir(parents=True, exist_ok=True)
    with lock_outputs([output]), training_progress(shown=True) as report:
        ablation = Ablation(config, initial_weights, steps, output, start_accelerator(), report)
        for seed in range(seeds):
            for arm, scores in ablation.run(seed):
                arms.setdefault(arm, []).append(scores)
                say(f"Seed {seed}, {arm}: test MAE {scores.mae:.3f}")
    print("| Arm | MAE | RMSE | Jitter |\n|---|---|---|---|")
    for arm, runs in arms.items():
        mae = _mean_and_deviation([scores.mae for scores in runs])
        rmse = _mean_and_deviation([scores.rmse for scores in runs])
        jitter = _mean_and_deviation([scores.jitter for scores in runs])
        print(f"| {arm} | {mae} | {rmse} | {jitter} |")
