"""A whole training run of the careful model, from a folder of data sets to a model file."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from mopn.counting.tiles import TILES_AHEAD
from mopn.datasets.clips import frame_count, label_hashes
from mopn.engines.base import Engine
from mopn.engines.openvino import OpenVinoEngine
from mopn.engines.torch import TorchEngine
from mopn.errors import MopnError, UsageError
from mopn.evaluation.metrics import Scores, compare
from mopn.evaluation.plots import plot_learning
from mopn.model.card import Card
from mopn.model.file import ModelFile
from mopn.model.quantization import dequantize, quantize
from mopn.model.spec import ModelSpec
from mopn.nn.builders import build_network
from mopn.nn.network import Network
from mopn.training.careful.cache import TileCache
from mopn.training.careful.mix import LIMITS, general_pools, hard_negative_pools
from mopn.training.careful.recipe import RECIPE, CarefulRecipe
from mopn.training.careful.tiles import Targets, Tiles
from mopn.training.careful.trainer import CarefulTrainer
from mopn.training.checkpoint import Checkpoint
from mopn.training.data.geometric import ANY_WAY_UP
from mopn.training.data.public_sets import PublicSets
from mopn.training.export import export, export_graphs
from mopn.training.options import CAREFUL_PRESET
from mopn.training.provenance import SCORES_ON_CARD
from mopn.training.train import checkpoint_path, curves_path
from mopn.training.trainer import Report
from mopn.video.prefetch import prefetch


def tiles_path(output: Path) -> Path:
    """The folder in which the run that makes this model file keeps its tiles until it ends."""
    return output.with_suffix(".tiles")


def _pretrained(spec: ModelSpec, seed: int) -> Network:
    torch.manual_seed(seed)
    try:
        return build_network(spec.architecture, pretrained=True).eval()
    except OSError as error:
        name = spec.architecture.backbone.name
        raise MopnError(f"cannot download timm/{name} from huggingface.co") from error


def _engine(model: ModelFile, device: torch.device) -> Engine:
    """Runs a model with its weights rounded, as its file will hold them."""
    rounded = replace(model, weights=dequantize(quantize(model.weights)))
    return OpenVinoEngine(rounded) if device.type == "cpu" else TorchEngine.on_gpu(rounded)


def _add_tiles(
    cache: TileCache,
    backbone: Engine,
    sets: PublicSets,
    recipe: CarefulRecipe,
    seed: int,
    report: Report,
) -> None:
    """Draws the tiles that the cache lacks, and stores what the backbone makes of them."""
    architecture = recipe.spec.architecture
    assert architecture.tiling is not None
    side_px, stride_px = architecture.tiling.side_px, architecture.density_stride
    series = partial(Tiles, side_px=side_px, stride_px=stride_px, seed=seed)
    sources = [
        *[series(general_pools(sets))] * (recipe.tiles - recipe.hard_negative_tiles),
        *[series(hard_negative_pools(sets))] * recipe.hard_negative_tiles,
        *[series([(1, sets.ceiling_views)], distortion=ANY_WAY_UP)] * recipe.ceiling_tiles,
    ]

    def start(number: int) -> tuple[int, Callable[[], Any], Targets]:
        picture, targets = sources[number].draw(number)
        return number, backbone.extract(picture), targets

    started = map(start, cache.missing(len(sources)))
    for number, wait_for_tokens, targets in prefetch(started, lambda _: TILES_AHEAD):
        cache.add(number, backbone.feature_maps(wait_for_tokens()), targets)
        report("tiles", (number + 1) / len(sources), None)


def _validate(engine: Engine, sets: PublicSets, report: Report) -> dict[str, Any]:
    """Scores a model on every other validation still."""
    stills = sets.validation_stills(*sets.crowds)[::2]
    comparisons = []
    for comparison in compare(engine, stills, sets.shanghaitech_a):
        comparisons.append(comparison)
        report("validation", len(comparisons) / frame_count(stills), None)
    scores = asdict(Scores.of(comparisons))
    return {name: scores[name] for name in SCORES_ON_CARD}


def train_careful(
    folder: Path,
    output: Path,
    device: torch.device,
    report: Report,
    *,
    epochs: float | None = None,
    seed: int = 0,
) -> Card:
    """Trains, or resumes a stopped run, and writes the model and its learning curves."""
    recipe = RECIPE if epochs is None else replace(RECIPE, epochs=epochs)
    if not 0 < recipe.epochs < math.inf or seed < 0:
        raise UsageError("epochs must be a number above 0, and a seed must not be negative")
    architecture, sets = recipe.spec.architecture, PublicSets(folder)
    seen = label_hashes([clip for each in (*sets.crowds, sets.ucsd) for clip in each.train])
    request = {"preset": CAREFUL_PRESET, "data": seen, "budget": recipe.epochs, "seed": seed}
    checkpoint_file = checkpoint_path(output)
    checkpoint = Checkpoint.resume(checkpoint_file, request)
    network = _pretrained(recipe.spec, seed).to(device)
    graphs = export_graphs(architecture)
    card = Card(
        preset=CAREFUL_PRESET,
        started_from=f"Self-supervised weights (timm/{architecture.backbone.name})",
        data=tuple(sets.credits()),
        flow="no",
        seed=seed,
        steps={stage.name: recipe.steps(stage) for stage in recipe.stages},
        validation={},
        limits=LIMITS,
        seen=tuple(sorted(set(seen))),
    )

    cache = TileCache(tiles_path(output), (seen, seed, recipe.tiles, recipe.hard_negative_tiles))
    if cache.missing(recipe.tiles + recipe.ceiling_tiles):
        untrained = export(network, graphs, recipe.spec, card)
        _add_tiles(cache, _engine(untrained, device), sets, recipe, seed, report)
    CarefulTrainer(network, cache, recipe, checkpoint, checkpoint_file, report).run()

    model = export(network, graphs, recipe.spec, card)
    validation = _validate(_engine(model, device), sets, report)
    card = card.model_copy(update={"validation": validation})
    replace(model, card=card).write(output)
    last = recipe.stages[-1]
    history = [{"stage": last.name, "step": recipe.steps(last), **validation}]
    plot_learning(checkpoint.losses, history, curves_path(output))
    cache.clear()
    checkpoint_file.unlink()
    return card
