import json
import zipfile

import pytest

from mopn import Counter, MopnError
from mopn.files import replacing
from mopn.model import file
from mopn.model.file import DEFAULT_MODEL, ModelFile


def altered(path, member, change):
    with zipfile.ZipFile(DEFAULT_MODEL) as original, zipfile.ZipFile(path, "w") as copy:
        for name in original.namelist():
            copy.writestr(
                name, change(original.read(name)) if name == member else original.read(name)
            )
    return path


def test_reading_and_writing_loses_nothing(tmp_path):
    original = ModelFile.read()
    original.write(tmp_path / "copy.mopn")
    copy = ModelFile.read(tmp_path / "copy.mopn")
    assert (copy.spec, copy.card, copy.graphs) == (
        original.spec,
        original.card,
        original.graphs,
    )
    assert copy.weights.keys() == original.weights.keys()
    assert all((copy.weights[name] == weight).all() for name, weight in original.weights.items())


def test_the_default_model_is_small_and_credits_only_sets_it_may_learn_from():
    assert DEFAULT_MODEL.stat().st_size < 15e6
    names = {credit.name.split()[0] for credit in ModelFile.read().card.data}
    assert names == {
        "ShanghaiTech",
        "Beijing-BRT",
        "UCF_CC_50",
        "UCSD",
        "PASCAL",
        "Rendered",
        "Houses",
        "Clothing",
        "Penn-Fudan",
    }


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    newer = altered(tmp_path / "a.mopn", "model.json", lambda _: json.dumps({"format": 3}))
    with pytest.raises(MopnError, match="newer mopn"):
        Counter(newer)


@pytest.mark.parametrize(
    "member",
    ["model.json", "weights.safetensors", "extractor.onnx", "baseline.onnx", "motion.onnx"],
)
def test_a_damaged_part_gets_a_message(cli, clip, tmp_path, member):
    model = altered(tmp_path / "a.mopn", member, lambda content: content[: len(content) // 2])
    outcome = cli("count", clip, "--model", model)
    if member == "motion.onnx":  # it is first needed at the second key frame
        assert outcome.status == 1
        assert outcome.err.splitlines()[-1].startswith("mopn: cannot run the model")
    else:
        assert outcome.refused("the model")


def test_a_truncated_flipped_or_missing_file_gets_a_message(cli, clip, tmp_path):
    content, model = bytearray(DEFAULT_MODEL.read_bytes()), tmp_path / "a.mopn"
    assert cli("count", clip, "--model", model).refused("No such file")
    model.write_bytes(content[:-500])
    assert cli("count", clip, "--model", model).refused("damaged")
    content[len(content) // 2] ^= 1
    model.write_bytes(content)
    assert cli("count", clip, "--model", model).refused("damaged")


def test_a_model_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(file, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(MopnError, match="limit of 1 MiB"):
        ModelFile.read()


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def write_half(path):
        with replacing(path) as partial:
            partial.write_text("ha")
            raise OSError("disk full")

    (path := tmp_path / "a").write_text("whole")
    with pytest.raises(OSError, match="disk full"):
        write_half(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["whole"]
