"""`mopn adapt`."""

import json
import re

import numpy as np
import pytest
from footage import barred, save
from paths import FROZEN_MODEL
from tiny_models import tiny_model

import mopn
from mopn.model.file import ModelFile
from mopn.training import adapt
from mopn.video.source import frames_at


@pytest.fixture
def adapting(cli, camera, tmp_path, monkeypatch):
    """Runs the command for a number of steps, so that a slow machine gives the same model."""

    def run(frames, steps, *options):
        recipe = adapt.ADAPTING.with_stage(0, steps=steps)
        monkeypatch.setattr(adapt, "ADAPTING", recipe)
        rows = [f"{index},{x},{y}" for index in frames for x, y in camera.heads[index]]
        (labels := tmp_path / "labels.csv").write_text("\n".join(["frame,x,y", *rows]))
        return cli(
            "adapt",
            camera.video,
            "--labels",
            labels,
            "-o",
            tmp_path / "camera.mopn",
            "--minutes",
            60,
            *options,
        )

    return run


def test_adapting_lowers_the_error_on_frames_it_never_saw(
    adapting, camera, cli, frozen_counter, tmp_path
):
    outcome = adapting(range(0, 30, 3), 60, "--model", FROZEN_MODEL)
    before, after = map(
        float, re.search(r"On 2 .* (\S+) before and (\S+) after", outcome.out).groups()
    )
    assert (outcome.status, "Learned from 8" in outcome.err) == (0, True)
    assert after < before

    def misplacement(counter):
        results = list(counter.stream(camera.video))[33:]
        return np.mean(
            [
                np.linalg.norm(each.heads[:, None] - camera.heads[each.frame], axis=2)
                .min(axis=0, initial=99)
                .mean()
                for each in results
            ]
        )

    adapted = mopn.Counter(tmp_path / "camera.mopn")
    assert misplacement(adapted) < 0.6 * misplacement(frozen_counter)
    card = cli("info", tmp_path / "camera.mopn").out
    assert f"error {before:.2f} before and {after:.2f} after" in card
    assert "ShanghaiTech B" in card
    scored = cli(
        "evaluate",
        camera.video,
        "--dataset",
        "own",
        "--labels",
        tmp_path / "labels.csv",
        "--model",
        tmp_path / "camera.mopn",
        "--json",
    )
    assert json.loads(scored.out)["frames_trained_on"] == 8


def test_a_model_that_did_worse_is_not_handed_back(adapting, tmp_path, monkeypatch):
    real = adapt.export

    def spoiled(network, *rest):
        network.motion.decoder.scale_density(1e4)
        return real(network, *rest)

    monkeypatch.setattr(adapt, "export", spoiled)
    (tmp_path / "camera.mopn").write_text("earlier")
    outcome = adapting(range(5, 30, 5), steps=1)
    assert (outcome.status, "did worse" in outcome.err) == (1, True)
    assert (tmp_path / "camera.mopn").read_text() == "earlier"


@pytest.mark.parametrize("warp_strides", [(), (4,)])
def test_a_network_of_another_shape_is_tuned(adapting, tmp_path, warp_strides):
    start = tiny_model(warp_strides)
    start.write(tmp_path / "tiny.mopn")
    outcome = adapting([0, 10], 3, "--model", tmp_path / "tiny.mopn", "--megapixels", 0.05)
    assert outcome.status == 0, outcome.err
    tuned = ModelFile.read(tmp_path / "camera.mopn")
    assert (tuned.spec.architecture, tuned.graphs) == (start.spec.architecture, start.graphs)
    assert (tuned.card.preset, tuned.spec.working_size((320, 240))) == ("tiny", (264, 192))
    changed = [
        name for name, weight in start.weights.items() if (weight != tuned.weights[name]).any()
    ]
    assert not any(name.startswith("extractor.parts.0.0.") for name in changed)  # the stem
    assert any(name.startswith("extractor.parts.0.1.") for name in changed)
    assert "baseline.head.weight" in changed


def test_bars_change_neither_the_size_that_is_learned_nor_the_count(
    cli, camera, tmp_path, monkeypatch
):
    monkeypatch.setattr(adapt, "ADAPTING", adapt.ADAPTING.with_stage(0, steps=2))
    pictures = [frame.picture(frame.size) for frame in frames_at(camera.video, [0, 10])]
    counts = []
    for bar in (0, 120):
        folder = tmp_path / f"bar{bar}"
        for number, picture in enumerate(pictures):
            save(folder / f"{number}.png", barred(picture, bar, 0))
        rows = [f"{n},{x + bar},{y}" for n in (0, 1) for x, y in camera.heads[10 * n]]
        (labels := tmp_path / "labels.csv").write_text("\n".join(["frame,x,y", *rows]))
        model = tmp_path / "camera.mopn"
        assert cli("adapt", folder, "--labels", labels, "-o", model, "--minutes", 60).status == 0
        counts += [
            mopn.Counter(model).count(barred(pictures[1], side, 0)).count for side in (0, 120)
        ]
    assert counts[0] > 1
    assert counts == pytest.approx([counts[0]] * 4, rel=0.04)


def test_options_that_would_do_nothing_are_not_offered(cli):
    assert "--every-frame" not in cli("suggest", "--help").out + cli("adapt", "--help").out
    assert "--device" not in cli("adapt", "--help").out


def test_with_one_frame_it_says_that_it_cannot_tell(adapting, tmp_path):
    outcome = adapting([0], steps=1)
    assert (outcome.status, "Too few labelled frames to tell" in outcome.out) == (0, True)
    assert ModelFile.read(tmp_path / "camera.mopn").card.figures == ()
