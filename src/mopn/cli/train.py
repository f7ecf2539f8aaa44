"""`mopn train`: trains a model on a data set."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from mopn.cli.data_flags import DEFAULT_RECIPE, DataFlags, RecipeFlags, training_progress
from mopn.cli.terminal import say
from mopn.errors import UsageError
from mopn.files import check_outputs, check_suffix, lock_outputs
from mopn.training.options import CAREFUL_PRESET, GENERAL_MIX, RecipeOptions

if TYPE_CHECKING:
    from mopn.model.card import Card


def _say_written(output: Path, card: "Card", curves: Path) -> None:
    say(f"Wrote {output} (validation MAE {card.validation['mae']:.2f}) and {curves}.")


def _train_careful(folder: Path, output: Path, epochs: float | None, seed: int) -> None:
    from mopn.training.careful.train import tiles_path, train_careful
    from mopn.training.hardware import start_accelerator
    from mopn.training.train import checkpoint_path, curves_path

    check_outputs([output, checkpoint_path(output), curves_path(output)], [])
    accelerator = start_accelerator()
    if accelerator.num_processes > 1:
        raise UsageError(f"the {CAREFUL_PRESET} preset trains in one process")
    say(f"Training on {accelerator.device.type}; tiles go to {tiles_path(output)}.")
    with lock_outputs([output]), training_progress(shown=True) as report:
        card = train_careful(folder, output, accelerator.device, report, epochs=epochs, seed=seed)
    _say_written(output, card, curves_path(output))


def train(
    folder: Path,
    /,
    *,
    data: DataFlags,
    output: Annotated[Path, Parameter(alias="-o")],
    minutes: float | None = None,
    seed: Annotated[int, Parameter(validator=validators.Number(lt=2**64))] = 0,
    options: RecipeFlags = DEFAULT_RECIPE,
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
    started = time.monotonic()
    check_suffix(output, "a model", ".mopn")
    if options.preset == CAREFUL_PRESET and data.dataset == GENERAL_MIX:
        plain = RecipeOptions(preset=CAREFUL_PRESET, epochs=options.epochs)
        if minutes is not None or options != plain or data != DataFlags(dataset=GENERAL_MIX):
            raise UsageError(f"the {CAREFUL_PRESET} preset takes no option but --epochs and --seed")
        _train_careful(folder, output, options.epochs, seed)
        return

    from mopn.training import train as training
    from mopn.training.configure import configure
    from mopn.training.hardware import start_accelerator

    config, initial_weights = configure(
        folder, data, options, policy=data.policy(), minutes=minutes, seed=seed
    )
    checkpoint = training.checkpoint_path(output)
    curves = training.curves_path(output)
    inputs = data.input_files(config.training_data.dataset)
    if initial_weights.file:
        inputs.append(initial_weights.file)
    check_outputs([output, checkpoint, curves], inputs)

    accelerator = start_accelerator()
    is_main = accelerator.is_main_process  # of several processes, only one prints
    if is_main:
        devices = f"{accelerator.num_processes} x {accelerator.device.type}"
        if checkpoint.exists():
            origin = f"resuming {checkpoint}"
        else:
            origin = f"starting from {initial_weights.name}"
        say(f"Training {config.recipe.name} on {devices}, {origin}.")
    with lock_outputs([output] if is_main else []), training_progress(shown=is_main) as report:
        card = training.train(config, initial_weights, output, accelerator, report, started)
    accelerator.end_training()
    if is_main:
        _say_written(output, card, curves)
