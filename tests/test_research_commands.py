import json
import os
import subprocess
import sys
from types import SimpleNamespace

import layouts
import numpy as np
import pytest
import torch
from PIL import Image
from services import free_port

import mopn
from mopn.cli.main import run
from mopn.datasets.clips import inside
from mopn.model.file import ModelFile
from mopn.training import trainer
from mopn.training.checkpoint import Checkpoint


@pytest.fixture(scope="module")
def mall(tmp_path_factory):
    root = tmp_path_factory.mktemp("mall")
    return SimpleNamespace(root=root, heads=layouts.mall(root, frames=25))


def training(mall, output, *options):
    return [
        str(each)
        for each in (
            "train",
            mall.root,
            "--dataset",
            "mall",
            "--scale",
            0.5,
            "-o",
            output,
            *options,
        )
    ]


@pytest.fixture(scope="module")
def trained(mall, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "a.mopn"
    assert run(training(mall, output, "--epochs", 5)) == 0
    return output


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
    mall = SimpleNamespace(root=tmp_path, heads=layouts.mall(tmp_path, frames=150))
    assert cli(*training(mall, tmp_path / "a.mopn", "--epochs", 2)).status == 0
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
        outcome = cli(*training(mall, tmp_path / f"{seed}.mopn", "--epochs", 5, "--seed", seed))
        assert "validation MAE" in outcome.err
    assert (tmp_path / "0.mopn").read_bytes() == trained.read_bytes()
    assert not same_weights(tmp_path / "1.mopn", trained)


@pytest.mark.parametrize("saves", [2, 9])
def test_a_stopped_run_resumes_to_the_same_model(cli, mall, trained, tmp_path, monkeypatch, saves):
    save, saved = Checkpoint.save, []

    def save_then_stop(state, path):
        save(state, path)
        saved.append(state.step)
        if len(saved) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    output = tmp_path / "a.mopn"
    assert cli(*training(mall, output, "--epochs", 5)).status == 1
    assert not output.exists()
    assert (
        "differs in budget and seed" in cli(*training(mall, output, "--epochs", 6, "--seed", 3)).err
    )
    assert "resuming" in cli(*training(mall, output, "--epochs", 5)).err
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
    assert cli(*training(mall, tmp_path / "a.mopn", "--minutes", 1.5)).status == 0
    steps = ModelFile.read(tmp_path / "a.mopn").card.steps
    assert 80 <= clock.now <= 90
    assert steps["baseline"] > 3 * steps["motion"] > 0


def test_two_processes_share_the_work(mall, trained, tmp_path):
    # Each "machine" is one process, as it would be on a cluster.
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--cpu",
        "--num_machines=2",
        "--num_processes=2",
    ]
    launch += [
        "--main_process_ip=127.0.0.1",
        f"--main_process_port={free_port()}",
        "--num_cpu_threads_per_process=1",
    ]
    machines = [
        subprocess.Popen(
            [
                *launch,
                f"--machine_rank={rank}",
                "-m",
                "mopn",
                *training(mall, tmp_path / "a.mopn", "--epochs", 5),
            ],
            env={
                **os.environ,
                "WORLD_SIZE": "2",
                "RANK": str(rank),
                "LOCAL_RANK": "0",
                "GLOO_SOCKET_IFNAME": "lo",
            },
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        first, second = (machine.communicate(timeout=300)[1] for machine in machines)
    finally:
        for machine in machines:
            machine.kill()
    assert [machine.returncode for machine in machines] == [0, 0], first + second
    assert "on 2 x cpu" in first
    assert "validation" not in second
    alone, together = (
        ModelFile.read(path).card.steps["baseline"] for path in (trained, tmp_path / "a.mopn")
    )
    assert together == -(-alone // 2)


def test_training_from_imagenet_learns(cli, mall, tmp_path):
    outcome = cli(*training(mall, tmp_path / "a.mopn", "--start", "imagenet", "--epochs", 60))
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
        (["--labels", "a.csv"], "--dataset own"),
        (["--preset", "paper", "--start", "default"], "another architecture than the preset paper"),
    ],
)
def test_a_contradictory_request_is_refused(cli, mall, tmp_path, options, cause):
    assert cli(*training(mall, tmp_path / "a.mopn", *options)).refused(cause, status=2)


def test_training_never_replaces_the_model_it_starts_from(cli, mall, trained):
    assert cli(*training(mall, trained, "--start", trained)).refused("also an input", status=2)


def test_evaluate_scores_what_count_would_give(cli, mall, trained, tmp_path):
    for path in sorted((mall.root / "frames").iterdir())[10:]:
        (tmp_path / path.name).symlink_to(path)
    counts = [result.count for result in mopn.Counter(trained).stream(tmp_path)]
    errors = np.subtract(counts, [len(heads) for heads in mall.heads[10:]])
    command = ["evaluate", mall.root, "--dataset", "mall", "--model", trained]
    outcome = cli(*command, "--json", "--plot", tmp_path / "plot.png")
    scores = json.loads(outcome.out)
    assert (scores["frames"], outcome.err) == (15, "")
    assert scores["mae"] == pytest.approx(np.abs(errors).mean(), abs=1e-4)
    assert scores["jitter"] == pytest.approx(np.abs(np.diff(errors)).mean(), abs=1e-4)
    assert Image.open(tmp_path / "plot.png").width > 600
    assert cli(*command).out.splitlines()[1].split() == ["MAE", f"{scores['mae']:.3f}"]


def test_evaluate_takes_the_counting_options_and_reads_the_model_once(cli, mall, monkeypatch):
    reads, read = [], ModelFile.read
    monkeypatch.setattr(ModelFile, "read", lambda path: reads.append(path) or read(path))
    command = ["evaluate", mall.root, "--dataset", "mall", "--json", "--threads"]
    small = json.loads(cli(*command, 1, "--precision", "f32", "--megapixels", 0.02).out)
    assert len(reads) == 1
    assert small["mae"] != json.loads(cli(*command, 1, "--megapixels", 0.05).out)["mae"]
    assert cli(*command, 0).refused("threads must be", status=2)


def test_ucsd_is_scored_inside_its_region_only(cli, tmp_path):
    clips = layouts.ucsd(tmp_path)
    scores = json.loads(cli("evaluate", tmp_path, "--dataset", "ucsd", "--json").out)
    truth = np.mean(
        [
            len(inside(heads, layouts.right_half()))
            for clip in clips[:3] + clips[7:]
            for heads in clip
        ]
    )
    assert scores["mae"] / scores["relative_error"] == pytest.approx(truth)
    assert abs(scores["bias"]) < 0.5 * truth


def test_evaluate_warns_of_frames_that_the_model_trained_on(cli, tmp_path):
    layouts.own_video(tmp_path / "a.mp4", [3, 7, 8])
    own = [tmp_path / "a.mp4", "--dataset", "own", "--labels", tmp_path / "a.csv"]
    assert cli("evaluate", *own).err == ""
    assert cli("train", *own, "--epochs", 1, "-o", tmp_path / "a.mopn").status == 0
    assert "trained on 3 of these 3" in cli("evaluate", *own, "--model", tmp_path / "a.mopn").err


def test_an_ablation_scores_five_arms_and_resumes(cli, mall, tmp_path):
    command = ["ablate", mall.root, "--dataset", "mall", "--scale", 0.5, "-o", tmp_path]
    command += ["--seeds", 2, "--steps", 2, "--epochs", 1]
    first = cli(*command)
    rows = [line.split("|")[1:-1] for line in first.out.splitlines()[2:]]
    assert [row[0].strip() for row in rows] == [
        "baseline",
        "baseline, moving average",
        "zero flow",
        "flow at one level",
        "flow at three levels",
    ]
    assert all("±" in cell for row in rows for cell in row[1:])
    arms = [
        Checkpoint(**torch.load(path))
        for path in tmp_path.glob("seed-0-*.checkpoint")
        if "shared" not in path.name
    ]
    assert [list(arm.steps.values()) for arm in arms] == [[2]] * 4
    assert len({arm.weights["extractor.parts.0.0.weight"].sum().item() for arm in arms}) == 1
    assert len({arm.weights["motion.decoder.head.weight"].sum().item() for arm in arms}) == 4
    again = cli(*command)
    assert again.out == first.out
    assert "validation" not in again.err
