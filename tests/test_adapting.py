import json
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from footage import encode, save
from PIL import Image
from scenes import result_with
from tiny_models import tiny_model

import mopn
from mopn.annotations.suggesting import most_varied
from mopn.datasets.own_footage import labelled_clip
from mopn.datasets.synthetic.plaza import Plaza
from mopn.model.file import ModelFile
from mopn.server.cameras.labelling import Labelling
from mopn.training import adapt
from mopn.video.frame import Frame


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    """It is mounted upside down, which the default model has never seen."""
    plaza, times = Plaza(0, (320, 240), 24, stature=0.33), 3 + np.arange(40) / 4
    video = tmp_path_factory.mktemp("camera") / "a.mp4"
    encode(video, [plaza.picture(time)[::-1] for time in times], rate=4)
    return SimpleNamespace(
        video=video, heads=[plaza.heads(time) * (1, -1) + (0, 240) for time in times]
    )


@pytest.fixture
def adapting(cli, camera, tmp_path, monkeypatch):
    """Runs the command for a number of steps, so that a slow machine gives the same model."""

    def run(frames, steps, *options):
        stages = adapt.ADAPTING.with_stage(0, steps=steps)
        monkeypatch.setattr(adapt, "ADAPTING", stages)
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


def test_adapting_lowers_the_error_on_frames_it_never_saw(adapting, camera, cli, counter, tmp_path):
    outcome = adapting(range(0, 30, 3), steps=60)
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

    assert misplacement(mopn.Counter(tmp_path / "camera.mopn")) < 0.6 * misplacement(counter)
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


def test_options_that_would_do_nothing_are_not_offered(cli):
    assert "--every-frame" not in cli("suggest", "--help").out + cli("adapt", "--help").out
    assert "--device" not in cli("adapt", "--help").out


def test_with_one_frame_it_says_that_it_cannot_tell(adapting, tmp_path):
    outcome = adapting([0], steps=1)
    assert (outcome.status, "Too few labelled frames to tell" in outcome.out) == (0, True)
    assert ModelFile.read(tmp_path / "camera.mopn").card.figures == ()


def test_suggestions_are_frames_of_the_video_with_guesses_in_three_forms(cli, camera, tmp_path):
    folder = tmp_path / "label"
    assert cli("suggest", camera.video, "-o", folder, "--frames", 3).status == 0
    images = sorted((folder / "images").iterdir())
    assert [Image.open(image).size for image in images] == [(320, 240)] * 3
    guesses = labelled_clip(camera.video, folder / "labels.csv").heads
    assert list(guesses) == [int(image.stem[6:]) for image in images]
    for source in (camera.video, folder / "images"):
        for name in ("labels.csv", "cvat.xml", "via.json"):
            heads = labelled_clip(source, folder / name).heads
            assert np.vstack(list(heads.values())) == pytest.approx(
                np.vstack(list(guesses.values())), abs=0.6
            )
    assert cli("suggest", camera.video, "-o", folder).refused("may hold your labels")


def test_suggested_heads_are_seen_and_never_carried(cli, clip, tmp_path):
    assert cli("suggest", clip, "-o", tmp_path, "--frames", 10).status == 0
    seen = [result.heads for result in mopn.Counter(every_frame=True).stream(clip)]
    guesses = labelled_clip(clip, tmp_path / "labels.csv").heads
    assert len(guesses) == 10
    for index, heads in guesses.items():
        assert heads == pytest.approx(seen[index], abs=0.06)


def test_the_server_offers_only_key_frames_for_labelling(plaza, tmp_path):
    labelling, frame = Labelling(tmp_path), Frame.of(plaza.picture(5))
    labelling.offer(frame, replace(result_with([(100, 100)]), is_key=False))
    labelling.offer(frame, result_with([(300, 200)]))
    (heads,) = labelling.suggestions().values()
    assert heads == pytest.approx(np.array([[300, 200]]), abs=1)


def test_a_damaged_image_does_not_stop_suggestions(cli, plaza, tmp_path):
    save(tmp_path / "in" / "1.jpg", plaza.picture(5))
    (tmp_path / "in" / "2.jpg").touch()
    assert cli("suggest", tmp_path / "in", "-o", tmp_path / "out").status == 0
    assert [file.name for file in (tmp_path / "out" / "images").iterdir()] == ["1.jpg"]


def test_suggestions_cover_the_extremes_of_count_and_light():
    counts, lights = np.full(50, 20.0), np.full(50, 120.0)
    counts[[11, 12]], lights[13] = (60, 1), 15
    traits = [[np.array([each]) for each in (counts[n], lights[n], 0, n)] for n in range(50)]
    assert most_varied(traits, 3) == [11, 12, 13]


def test_info_prints_the_card_as_text(cli, tmp_path):
    card = cli("info").out
    for part in (
        "BSD-2-Clause",
        "PETS",
        "never trained on",
        "Where it fails",
        "found for each scene",
    ):
        assert part in card
    model = ModelFile.read()
    replace(model, card=model.card.model_copy(update={"started_from": "\x1b[2J"})).write(
        tmp_path / "a.mopn"
    )
    assert "\\x1b[2J" in cli("info", tmp_path / "a.mopn").out
    assert json.loads(cli("info", "--json").out)["preset"] == "fast"
