"""A whole training run of the careful model, from a folder of data sets to a model file."""

import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from mopn.arrays import Array
from mopn.datasets.clips import frame_count, label_hashes
from mopn.engines.openvino import OpenVinoEngine
from mopn.errors import MopnError, UsageError
from mopn.evaluation.metrics import Scores, compare
from mopn.evaluation.plots import plot_learning
from mopn.model import presets
from mopn.model.card import Card
from mopn.model.file import ModelFile
from mopn.model.quantization import dequantize, quantize
from mopn.model.spec import ModelSpec
from mopn.nn.builders import build_network
from mopn.nn.network import Network
from mopn.nn.transformer import TransformerExtractor
from mopn.training.careful.cache import TileCache
from mopn.training.careful.losses import careful_loss
from mopn.training.careful.mix import LIMITS, Mix
from mopn.training.careful.tiles import Tiles
from mopn.training.checkpoint import Checkpoint
from mopn.training.export import export, export_graphs, weights_of
from mopn.training.options import CAREFUL_PRESET
from mopn.training.recipes import Stage
from mopn.training.train import checkpoint_path, curves_path
from mopn.training.trainer import Report

SAVE_EVERY_SECONDS = 20
HEAD = Stage(name="head", trains=("baseline",), learning_rate=2e-3, final_learning_rate=0)


@dataclass(frozen=True)
class CarefulRecipe:
    """How the careful model's head is trained."""

    spec: ModelSpec = presets.CAREFUL
    tiles: int = 9000
    """Different tiles. Each takes the backbone 0.2 s on two cores, and 1.4 MB of disk."""
    hard_negative_tiles: int = 1600
    """How many of those, the last, come from the pools of hard negatives."""
    epochs: float = 6
    """Passes over those tiles."""
    batch_tiles: int = 4
    """Tiles in a step."""
    weight_decay: float = 0.05
    max_gradient: float = 30
    """The norm to which a step's gradient is clipped."""
    stage: Stage = HEAD

    @property
    def steps(self) -> int:
        return math.ceil(self.epochs * self.tiles / self.batch_tiles)

    def order(self, seed: int) -> Array:
        """The numbers of each step's tiles: (steps, tiles in a step)."""
        rng = np.random.default_rng(seed)
        passes = [rng.permutation(self.tiles) for _ in range(math.ceil(self.epochs) + 1)]
        return np.resize(np.concatenate(passes), (self.steps, self.batch_tiles))


RECIPE = CarefulRecipe()


def tiles_path(output: Path) -> Path:
    """The folder in which the run that makes this model file keeps its tiles until it ends."""
    return output.with_suffix(".tiles")


def _pretrained(spec: ModelSpec, seed: int) -> Network:
    """Builds the network, with its backbone rounded as the file will hold it."""
    torch.manual_seed(seed)
    try:
        network = build_network(spec.architecture, pretrained=True)
    except OSError as error:
        name = spec.architecture.backbone.name
        raise MopnError(f"cannot download timm/{name} from huggingface.co") from error
    rounded = dequantize(quantize(weights_of(network)))
    network.load_state_dict({name: torch.tensor(value) for name, value in rounded.items()})
    return network.eval()


def _add_tiles(
    cache: TileCache, numbers: list[int], mix: Mix, recipe: CarefulRecipe, seed: int, report: Report
) -> None:
    architecture = recipe.spec.architecture
    assert architecture.tiling is not None
    general, hard_negatives = (
        Tiles(pools, architecture.tiling.side_px, architecture.density_stride, seed)
        for pools in (mix.pools(), mix.hard_negative_pools())
    )
    for number in numbers:
        tiles = general if number < recipe.tiles - recipe.hard_negative_tiles else hard_negatives
        cache.add(number, *tiles.draw(number))
        report("tiles", (number + 1) / recipe.tiles, None)


def _train_head(
    network: Network,
    cache: TileCache,
    recipe: CarefulRecipe,
    checkpoint: Checkpoint,
    checkpoint_file: Path,
    report: Report,
) -> None:
    """Takes the steps that the checkpoint has not, and saves it now and then."""
    head, stage = network.baseline, recipe.stage
    optimizer = torch.optim.AdamW(
        head.parameters(), betas=(0.9, 0.99), weight_decay=recipe.weight_decay, fused=True
    )
    if checkpoint.step:
        head.load_state_dict(checkpoint.weights)
        optimizer.load_state_dict(checkpoint.optimizer)
    saved = time.monotonic()
    for numbers in recipe.order(checkpoint.request["seed"])[checkpoint.step :]:
        progress = checkpoint.step / recipe.steps
        optimizer.param_groups[0]["lr"] = stage.learning_rate_at(progress)
        features, targets = cache.batch(numbers)
        loss = careful_loss(head(features), targets)
        if not loss.isfinite():
            raise MopnError(f"training diverged at step {checkpoint.step}")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), recipe.max_gradient)
        optimizer.step()
        optimizer.zero_grad()
        checkpoint.step += 1
        checkpoint.losses.setdefault(stage.name, []).append(loss.item())
        report(stage.name, progress, None)
        if time.monotonic() - saved > SAVE_EVERY_SECONDS or checkpoint.step == recipe.steps:
            checkpoint.weights = head.state_dict()
            checkpoint.optimizer = optimizer.state_dict()
            checkpoint.save(checkpoint_file)
            saved = time.monotonic()


def train_careful(
    folder: Path,
    output: Path,
    device: torch.device,
    report: Report,
    *,
    epochs: float | None = None,
    seed: int = 0,
) -> Card:
    """Trains, or resumes a stopped run, and writes the model and its learning curve."""
    recipe = RECIPE if epochs is None else replace(RECIPE, epochs=epochs)
    if not 0 < recipe.epochs < math.inf or seed < 0:
        raise UsageError("epochs must be a number above 0, and a seed must not be negative")
    architecture, mix = recipe.spec.architecture, Mix(folder)
    seen = label_hashes(mix.labelled_clips())
    request = {"preset": CAREFUL_PRESET, "data": seen, "budget": recipe.steps, "seed": seed}
    checkpoint_file = checkpoint_path(output)
    checkpoint = Checkpoint.resume(checkpoint_file, request)
    network = _pretrained(recipe.spec, seed).to(device)
    assert isinstance(network.extractor, TransformerExtractor)

    cache = TileCache(tiles_path(output), network.extractor)
    if not checkpoint_file.exists():
        cache.clear()  # tiles of another run
        checkpoint.save(checkpoint_file)
    if missing := cache.missing(recipe.tiles):
        _add_tiles(cache, missing, mix, recipe, seed, report)
    _train_head(network, cache, recipe, checkpoint, checkpoint_file, report)

    card = Card(
        preset=CAREFUL_PRESET,
        started_from=f"Self-supervised weights (timm/{architecture.backbone.name})",
        data=tuple(mix.credits()),
        flow="no",
        seed=seed,
        steps={recipe.stage.name: recipe.steps},
        validation={},
        limits=LIMITS,
        seen=tuple(sorted(set(seen))),
    )
    model = export(network, export_graphs(architecture), recipe.spec, card)
    model = _validated(model, mix, report)
    model.write(output)
    history = [{"stage": recipe.stage.name, "step": recipe.steps, **model.card.validation}]
    plot_learning(checkpoint.losses, history, curves_path(output))
    cache.clear()
    checkpoint_file.unlink()
    return model.card


def _validated(model: ModelFile, mix: Mix, report: Report) -> ModelFile:
    """Scores the model on the validation stills, and writes that on its card."""
    dataset = mix.validation()
    comparisons = []
    for comparison in compare(OpenVinoEngine(model), dataset.test, dataset):
        comparisons.append(comparison)
        report("validation", len(comparisons) / frame_count(dataset.test), None)
    scores = asdict(Scores.of(comparisons))
    validation = {name: scores[name] for name in ("frames", "mae", "rmse", "jitter")}
    return replace(model, card=model.card.model_copy(update={"validation": validation}))
