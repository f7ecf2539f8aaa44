"""`mopn ablate`."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

from cyclopts import Parameter, validators

from mopn.cli.research import DataOptions, RecipeOptions, training_progress
from mopn.cli.terminal import say

MEASURES = ("mae", "rmse", "jitter")
Positive = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def _spread(values: list[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    return f"{fmean(known):.3f}" + (f" ± {stdev(known):.3f}" if len(known) > 1 else "")


def ablate(
    folder: Path,
    /,
    *,
    data: DataOptions,
    output: Annotated[Path, Parameter(alias="-o")],
    seeds: Positive = 3,
    steps: Positive = 500,
    recipe: RecipeOptions | None = None,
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
    from mopn.training.hardware import start_accelerator

    plan, start = (recipe or RecipeOptions()).plan(folder, data)
    arms: dict[str, list[Scores]] = {}
    with training_progress(shown=True) as report:
        ablation = Ablation(plan, start, data.flow, steps, output, start_accelerator(), report)
        for seed in range(seeds):
            for arm, scores in ablation.run(seed):
                arms.setdefault(arm, []).append(scores)
                say(f"Seed {seed}, {arm}: test MAE {scores.mae:.3f}")
    print("| Arm | MAE | RMSE | Jitter |\n|---|---|---|---|")
    for arm, runs in arms.items():
        cells = (_spread([getattr(scores, measure) for scores in runs]) for measure in MEASURES)
        print(f"| {arm} | {' | '.join(cells)} |")
