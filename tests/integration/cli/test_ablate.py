"""`mopn ablate`."""

import torch

from mopn.training.checkpoint import Checkpoint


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
