import json
import zipfile

import pytest
from paths import FROZEN_MODEL, RELEASED

from mopn import Counter, MopnError
from mopn.model import file
from mopn.model.file import ModelFile
from mopn.model.presets import PAPER
from mopn.model.shipped import FAST_MODEL

FORMAT_1 = RELEASED / "model-0.2.mopn"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A trained model in the present format."""
    path = tmp_path_factory.mktemp("model") / "whole.mopn"
    ModelFile.read(FROZEN_MODEL).write(path)
    return path


def altered(path, member, change, model):
    with zipfile.ZipFile(model) as original, zipfile.ZipFile(path, "w") as copy:
        for name in original.namelist():
            copy.writestr(
                name, change(original.read(name)) if name == member else original.read(name)
            )
    return path


def with_values(path, values, model):
    """A copy of a model with values set in its manifest, each at a dotted path."""

    def change(content):
        manifest = json.loads(content)
        for key, value in values.items():
            *parents, last = key.split(".")
            table = manifest
            for parent in parents:
                table = table[int(parent) if parent.isdigit() else parent]
            table[last] = value
        return json.dumps(manifest)

    return altered(path, "model.json", change, model)


def test_reading_and_writing_loses_nothing(tmp_path):
    original = ModelFile.read(FROZEN_MODEL)
    original.write(tmp_path / "copy.mopn")
    copy = ModelFile.read(tmp_path / "copy.mopn")
    assert (copy.spec, copy.card, copy.graphs) == (
        original.spec,
        original.card,
        original.graphs,
    )
    assert copy.weights.keys() == original.weights.keys()
    assert all((copy.weights[name] == weight).all() for name, weight in original.weights.items())


def test_a_newer_format_asks_for_an_upgrade(whole, tmp_path):
    newer = altered(tmp_path / "a.mopn", "model.json", lambda _: json.dumps({"format": 3}), whole)
    with pytest.raises(MopnError, match="newer mopn"):
        Counter(newer)


@pytest.mark.parametrize(
    "key",
    [
        "extra",
        "spec.extra",
        "spec.architecture.extra",
        "spec.architecture.backbone.extra",
        "spec.architecture.backbone.parts.1.extra",
        "spec.scale.extra",
        "spec.scale.search.extra",
        "spec.scale.search.height_regressor.extra",
        "card.extra",
        "card.data.0.extra",
        "card.figures.0.extra",
    ],
)
def test_an_unknown_key_is_named(cli, whole, tmp_path, key):
    model = with_values(tmp_path / "a.mopn", {key: 1}, whole)
    assert cli("info", model).refused(f"unknown key '{key}'")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("architecture.kind", "other", "'other'"),
        ("architecture.outputs", ["spread"], "must include density"),
        ("architecture.warp_strides", [32, 16, 8, 4], "at most 3"),
        ("architecture.warp_strides", [8, 16], "some of [32, 16, 8]"),
        ("architecture.size_multiple", 48, "must be a multiple"),
        ("architecture.backbone.name", "hf-hub:some/model", "spec.architecture.backbone.name"),
        ("precision", "f8", "spec.precision"),
    ],
)
def test_a_wrong_value_is_named(cli, whole, tmp_path, key, value, cause):
    model = with_values(tmp_path / "a.mopn", {f"spec.{key}": value}, whole)
    assert cli("info", model).refused(cause)


def test_format_1_knows_what_its_presets_meant(cli, tmp_path):
    paper = {
        "card.preset": "paper",
        "preprocessing.level_strides": [8, 4, 2],
        "preprocessing.flow_strides": [8, 4, 2],
        "preprocessing.ruler": None,
        "preprocessing.masks_roi": True,
        "preprocessing.every_frame": True,
    }
    assert ModelFile.read(with_values(tmp_path / "a.mopn", paper, FORMAT_1)).spec == PAPER
    unknown = with_values(tmp_path / "b.mopn", {"card.preset": "other"}, FORMAT_1)
    assert cli("info", unknown).refused("unknown preset 'other'")


@pytest.mark.parametrize(
    "member",
    ["model.json", "weights.safetensors", "extractor.onnx", "baseline.onnx", "motion.onnx"],
)
def test_a_damaged_part_gets_a_message(cli, clip, whole, tmp_path, member):
    model = altered(
        tmp_path / "a.mopn", member, lambda content: content[: len(content) // 2], whole
    )
    assert cli("count", clip, "--model", model).refused("the model")


def test_a_truncated_flipped_or_missing_file_gets_a_message(cli, clip, whole, tmp_path):
    content, model = bytearray(whole.read_bytes()), tmp_path / "a.mopn"
    assert cli("count", clip, "--model", model).refused("No such file")
    model.write_bytes(content[:-500])
    assert cli("count", clip, "--model", model).refused("damaged")
    content[len(content) // 2] ^= 1
    model.write_bytes(content)
    assert cli("count", clip, "--model", model).refused("damaged")


def test_a_model_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(file, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(MopnError, match="limit of 1 MiB"):
        ModelFile.read(FROZEN_MODEL)


def test_the_default_model_is_small_and_credits_only_sets_it_may_learn_from():
    assert FAST_MODEL.stat().st_size < 15e6
    names = {credit.name.split()[0] for credit in ModelFile.read().card.data}
    assert names == {
        "ShanghaiTech",
        "Beijing-BRT",
        "HIT-UAV",
        "CAVIAR",
        "Grocery",
        "Haar",
        "Human",
        "UCSD",
        "PASCAL",
        "Rendered",
        "Houses",
        "Clothing",
        "Penn-Fudan",
        "COCO",
        "Hard",
        "INRIA",
    }
