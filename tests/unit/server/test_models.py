from types import SimpleNamespace

import pytest

from mopn.engines.options import EngineOptions
from mopn.server.cameras.models import Models


@pytest.mark.parametrize(("megapixels", "flags"), [(None, []), (0.7, ["--megapixels=0.7"])])
def test_a_camera_is_adapted_at_the_size_at_which_it_is_counted(
    fake_engines, tmp_path, monkeypatch, megapixels, flags
):
    given = []

    def run(_models, arguments, _scratch):
        given.extend(arguments)
        return 0, {}, ""

    monkeypatch.setattr(Models, "_run_adapt_command", run)
    (tmp_path / "frames").mkdir()
    labelling = SimpleNamespace(folder=tmp_path / "frames", file=tmp_path / "labels.csv")
    Models(tmp_path / "models", EngineOptions(megapixels=megapixels))._adapt(labelling, 1)
    assert [each for each in given if "megapixels" in each] == flags
