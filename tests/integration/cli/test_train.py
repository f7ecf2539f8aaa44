"""`mopn train`."""

import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import layouts
import numpy as np
import pytest
import torch
from commands import train_command
from PIL import Image

import mopn
from mopn.engines.openvino import OpenVinoEngine
from mopn.model.file import ModelFile
from mopn.model.spec import pool_over_people
from mopn.nn.network import Network
from mopn.training import calibration, trainer
from mopn.training.checkpoint import Checkpoint
from mopn.training.data import general, public_sets
from mopn.training.lessons import Lessons
from mopn.video.frame import resize


def same_weights(one, other):
    one, other = ModelFile.read(one).weights, ModelFile.read(other).weights
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_training_writes_a_model_with_its_card_and_its_curves(trained):
    assert sorted(path.name for path in trained.parent.iterdir()) == ["a.curves.png", "a.mopn"]
    assert Image.open(trained.with_suffix(".curves.png")).width > 600
    model = ModelFile.read(trained)
    assert list(model.card.steps) == ["baseline", "settling", "motion"]
    assert (model.card.started_from, model.card.validation["frames"]) == ("the default model", 1)
    assert {"Mall", "ShanghaiTech B"} <= {credit.name for credit in model.card.data}
    assert model.spec.working_size((640, 480)) == (320, 256)
    assert not same_weights(trained, None)


def test_the_motion_decoder_keeps_the_baselines_mean_count(cli, tmp_path):
    layouts.mall(tmp_path, frames=150)
    assert cli(*train_command(tmp_path, tmp_path / "a.mopn", "--epochs", 2)).status == 0
    (validation := tmp_path / "validation").mkdir()
    for path in sorted((tmp_path / "frames").iterdir())[54:60]:
        (validation / path.name).symlink_to(path)
    counter = mopn.Counter(tmp_path / "a.mopn")
    together = [result.count for result in counter.stream(validation)]
    alone = [counter.count(path).count for path in sorted(validation.iterdir())]
    assert together != alone
    assert np.mean(together) == pytest.approx(np.mean(alone), rel=0.015)


def test_a_seed_reproduces_a_run_and_another_seed_does_not(cli, mall, trained, tmp_path):
    for seed in (0, 1):
        outcome = cli(
            *train_command(mall.root, tmp_path / f"{seed}.mopn", "--epochs", 5, "--seed", seed)
        )
        assert "validation MAE" in outcome.err
    assert (tmp_path / "0.mopn").read_bytes() == trained.read_bytes()
    assert not same_weights(tmp_path / "1.mopn", trained)


@pytest.mark.parametrize("saves", [2, 9])
def test_a_stopped_run_resumes_to_the_same_model(cli, mall, trained, tmp_path, monkeypatch, saves):
    save, saved = Checkpoint.save, []

    def save_then_stop(checkpoint, path):
        save(checkpoint, path)
        saved.append(checkpoint.step)
        if len(saved) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    output = tmp_path / "a.mopn"
    assert cli(*train_command(mall.root, output, "--epochs", 5)).status == 1
    assert not output.exists()
    assert (
        "differs in budget and seed"
        in cli(*train_command(mall.root, output, "--epochs", 6, "--seed", 3)).err
    )
    assert "resuming" in cli(*train_command(mall.root, output, "--epochs", 5)).err
    assert same_weights(output, trained)


def test_minutes_are_shared_between_the_stages(cli, mall, tmp_path, monkeypatch):
    """On a clock that only training steps move, by five seconds each."""
    clock, step = SimpleNamespace(now=0.0), torch.optim.AdamW.step

    def slow_step(optimizer):
        clock.now += 5
        step(optimizer)

    monkeypatch.setattr(torch.optim.AdamW, "step", slow_step)
    for module in ("mopn.cli.train", "mopn.training.trainer"):
        monkeypatch.setattr(
            sys.modules[module], "time", SimpleNamespace(monotonic=lambda: clock.now)
        )
    assert cli(*train_command(mall.root, tmp_path / "a.mopn", "--minutes", 1.5)).status == 0
    steps = ModelFile.read(tmp_path / "a.mopn").card.steps
    assert 80 <= clock.now <= 90
    assert steps["baseline"] > 3 * steps["motion"] > 0


def test_training_from_imagenet_learns(cli, mall, tmp_path):
    outcome = cli(
        *train_command(mall.root, tmp_path / "a.mopn", "--start", "imagenet", "--epochs", 60)
    )
    if "cannot download" in outcome.err:
        pytest.skip("needs huggingface.co, for ImageNet weights")
    command = ["evaluate", mall.root, "--dataset", "mall", "--model", tmp_path / "a.mopn", "--json"]
    # No even spread of people does this well: it has learned where they are.
    assert json.loads(cli(*command).out)["game2"] < 0.75 * np.mean(
        [len(each) for each in mall.heads[10:]]
    )
    card = ModelFile.read(tmp_path / "a.mopn").card
    assert [credit.name for credit in card.data] == ["Mall"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--minutes", "0"], "above 0"),
        (["--sigma", "-1"], "above 0"),
        (["--fold", "2"], "--fold"),
        (["--flow-weights", "a.pth"], "--flow raft-small"),
        (["--labels", "a.csv"], "--dataset own"),
        (["--preset", "paper", "--start", "default"], "another architecture than the preset paper"),
    ],
)
def test_a_contradictory_request_is_refused(cli, mall, tmp_path, options, cause):
    assert cli(*train_command(mall.root, tmp_path / "a.mopn", *options)).refused(cause, status=2)


def test_training_never_replaces_the_model_it_starts_from(cli, mall, trained):
    assert cli(*train_command(mall.root, trained, "--start", trained)).refused(
        "also an input", status=2
    )


def test_the_default_models_recipe_runs_end_to_end(cli, plaza, tmp_path, monkeypatch):
    """One step of each stage, a stop and a resumption, and then the regressors, on tiny sets."""
    layouts.general(tmp_path, dense_stills=2, other_stills=2)
    monkeypatch.setattr(public_sets, "VALIDATION_STILLS", 1)
    monkeypatch.setattr(calibration, "SETTINGS", calibration.CalibrationSettings(crops=80))
    # Stands in for ImageNet's weights: no download, and no search or credits to inherit.
    shipped = ModelFile.read()
    spec = shipped.spec.with_sizing(shipped.spec.scale.sizing)
    card = shipped.card.model_copy(update={"data": (), "limits": (), "seen": ()})
    replace(shipped, spec=spec, card=card).write(tmp_path / "initial.mopn")
    output = tmp_path / "general.mopn"
    options = ["--start", tmp_path / "initial.mopn", "--epochs", 0.01, "-o", output]
    command = ("train", tmp_path, "--dataset", "general", *options)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Network, "pull_motion_decoder_back", interrupt)
        assert cli(*command).status != 0
    monkeypatch.setattr(Lessons, "prepare", interrupt)  # the checkpoint holds them
    outcome = cli(*command)
    assert outcome.status == 0, outcome.err

    model = ModelFile.read(output)
    assert model.card.steps == {"baseline": 1, "lessons": 1, "settling": 1, "motion": 1}
    credited = {credit.name for credit in model.card.data}
    assert credited > {"ShanghaiTech A", "Penn-Fudan", "CAVIAR", "Houses", "Rendered scenes"}
    assert "UCF_CC_50" not in credited
    assert (model.card.limits, model.card.validation["frames"]) == (general.LIMITS, 2)
    stem, head = "extractor.parts.0.0.weight", "baseline.head.weight"
    assert np.array_equal(model.weights[stem], shipped.weights[stem])
    assert not np.array_equal(model.weights[head], shipped.weights[head])

    regressor = model.spec.scale.search.height_regressor
    assert regressor != shipped.spec.scale.search.height_regressor
    assert model.spec.scale.pose not in (None, shipped.spec.scale.pose)
    assert model.spec.scale.crops_letterbox
    assert model.spec.suppression
    engine = OpenVinoEngine(model)

    def height_px(picture):
        features = engine.extract(picture)()
        density = engine.decode(features).density
        return np.exp(regressor(pool_over_people(engine.feature_maps(features), density)))

    picture = plaza.picture(5)
    assert height_px(picture) > height_px(resize(picture, (256, 192)))
    count = mopn.Counter(output).count(picture).count
    assert count == pytest.approx(len(plaza.heads(5)), rel=0.3)
