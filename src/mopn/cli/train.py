"""`mopn train`."""

import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.research import DataOptions, RecipeOptions, training_progress
from mopn.cli.terminal import say
from mopn.files import check_outputs, check_suffix


def train(
    folder: Path,
    /,
    *,
    data: DataOptions,
    output: Annotated[Path, Parameter(alias="-o")],
    minutes: float | None = None,
    seed: int = 0,
    recipe: RecipeOptions | None = None,
) -> None:
    """Train the baseline and then the motion decoder. Run it again to resume after a stop.

    Parameters
    ----------
    folder
        The data set.
    output
        The .mopn file to write.
    minutes
        The wall time that the whole command may take.
    seed
        The same seed and epochs give the same model on the same machine.
    """
    started, recipe = time.monotonic(), recipe or RecipeOptions()
    check_suffix(output, "a model", ".mopn")

    from mopn.training import train as training
    from mopn.training.hardware import start_accelerator

    plan, start = recipe.plan(folder, data, minutes, seed)
    checkpoint, curves = training.companions(output)
    start_file = [start.file] if start.file else []
    check_outputs([output, checkpoint, curves], [*data.inputs(plan.material.dataset), *start_file])
    accelerator = start_accelerator()
    speaks = accelerator.is_main_process
    if speaks:
        origin = f"resuming {checkpoint}" if checkpoint.exists() else f"starting from {start.name}"
        say(
            f"Training {recipe.preset} on {accelerator.num_processes} x "
            f"{accelerator.device.type}, {origin}."
        )
    with training_progress(shown=speaks) as report:
        card = training.train(plan, start, data.flow, output, accelerator, report, started)
    accelerator.end_training()
    if speaks:
        say(f"Wrote {output} (validation MAE {card.validation['mae']:.2f}) and {curves}.")
