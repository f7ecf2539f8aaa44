"""`mopn evaluate`."""

import json

import layouts
import numpy as np
import pytest
from PIL import Image

import mopn
from mopn.datasets.clips import inside
from mopn.model.file import ModelFile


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
