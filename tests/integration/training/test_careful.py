"""The careful model's recipe, with small tiles and tiny sets."""

from dataclasses import replace

import layouts
import numpy as np
import pytest

import mopn
from mopn.engines.openvino import OpenVinoEngine
from mopn.engines.torch import TorchEngine
from mopn.model.architecture import Tiling
from mopn.model.file import ModelFile
from mopn.model.presets import CAREFUL
from mopn.nn.builders import restore
from mopn.training.careful import train
from mopn.training.careful.cache import TileCache
from mopn.training.careful.trainer import CarefulTrainer
from mopn.training.data import public_sets

COMMAND = ("--dataset", "general", "--preset", "careful")


@pytest.fixture
def sets(tmp_path, monkeypatch):
    layouts.general(tmp_path, dense_stills=2, other_stills=2)
    monkeypatch.setattr(public_sets, "VALIDATION_STILLS", 1)
    tiling = Tiling(side_px=168, overlap_px=14)
    architecture = CAREFUL.architecture.model_copy(update={"tiling": tiling})
    scale = CAREFUL.scale.model_copy(update={"min_pixels": 140**2, "max_pixels": 140**2})
    spec = CAREFUL.model_copy(update={"architecture": architecture, "scale": scale})
    monkeypatch.setattr(
        train,
        "RECIPE",
        replace(train.RECIPE, spec=spec, tiles=24, hard_negative_tiles=4, ceiling_tiles=2),
    )
    return tmp_path


def interrupt(*_):
    raise KeyboardInterrupt


def test_it_resumes_and_runs_end_to_end(cli, sets, plaza, monkeypatch):
    output, added, add = sets / "careful.mopn", [], TileCache.add

    def stopped_halfway(cache, number, *tile):
        add(cache, number, *tile)
        added.append(number)
        if number == 12:
            raise KeyboardInterrupt

    monkeypatch.setattr(TileCache, "add", stopped_halfway)
    command = ("train", sets, *COMMAND, "--epochs", 8, "-o", output)
    assert cli(*command).status != 0
    with monkeypatch.context() as patch:
        patch.setattr(CarefulTrainer, "_mine", interrupt)
        assert cli(*command).status != 0
    assert "differs in seed" in cli(*command, "--seed", 1).err
    outcome = cli(*command)
    assert outcome.status == 0, outcome.err
    assert added == list(range(26))
    assert {path.name for path in sets.glob("careful.*")} == {"careful.mopn", "careful.curves.png"}

    model = ModelFile.read(output)
    assert output.stat().st_size < 30e6
    assert model.card.steps == {"head": 48, "last blocks": 5}
    assert model.card.validation["frames"] == 2
    assert {"CAVIAR", "HIT-UAV", "ShanghaiTech A"} < {credit.name for credit in model.card.data}
    tile = np.ascontiguousarray(plaza.picture(6)[200:368, 200:368])
    exported, in_torch = (
        engine.decode(engine.extract(tile)()).outputs
        for engine in (
            OpenVinoEngine(model, precision="f32"),
            TorchEngine(restore(model), model.spec),
        )
    )
    assert list(exported) == list(CAREFUL.architecture.outputs)
    for name, cells in exported.items():
        np.testing.assert_allclose(cells, in_torch[name], atol=1e-3)
    blank = np.full_like(tile, 128)
    assert mopn.Counter(output).count(tile).count > 2 * mopn.Counter(output).count(blank).count


@pytest.mark.parametrize(
    "more", [("--minutes", 5), ("--start", "imagenet"), ("--scale", 2), ("--flow", "raft-small")]
)
def test_an_option_that_it_would_ignore_is_refused(cli, tmp_path, more):
    outcome = cli("train", tmp_path, *COMMAND, *more, "-o", tmp_path / "a.mopn")
    assert outcome.refused("no option but --epochs and --seed", status=2)


def test_it_takes_only_the_general_mix(cli, tmp_path):
    options = ("--dataset", "mall", "--preset", "careful", "-o", tmp_path / "a.mopn")
    assert cli("train", tmp_path, *options).refused("with --dataset general", status=2)
