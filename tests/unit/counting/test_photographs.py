"""Which model counts which picture."""

import markers
import pytest
from fake_engine import FakeEngine
from footage import save

import mopn
from mopn.engines.options import EngineOptions


@pytest.fixture
def engines(monkeypatch):
    """Fake engines, each with the name of the model that it stands for."""
    built = {}

    def engine(options, model=None):
        name = model.card.preset if model else options.model_path().stem
        return built.setdefault(name, FakeEngine.for_options(options))

    monkeypatch.setattr(EngineOptions, "engine", engine)
    return built


def folder_of(folder, grounds):
    """Picture N holds N + 4 people. Pictures on one ground are from one camera."""
    for number, ground in enumerate(grounds):
        save(folder / f"{number}.png", markers.picture(number + 4, ground=ground))
    return folder


def people_seen(engine):
    return sorted({round(float(each.prediction.density.sum())) for each in engine.decoded})


@pytest.mark.parametrize(
    ("grounds", "by_fast", "by_careful"),
    [
        ([0], [], [4]),
        ([0, 1, 2], [], [4, 5, 6]),
        ([0, 0, 1], [], [4, 5, 6]),
        ([1, 0, 0, 0, 0, 2, 3], [5, 6, 7, 8], [4, 9, 10]),
    ],
)
def test_photographs_get_the_careful_model(engines, tmp_path, grounds, by_fast, by_careful):
    results = list(mopn.Counter().stream(folder_of(tmp_path, grounds)))
    assert [round(result.count) for result in results] == list(range(4, 4 + len(grounds)))
    assert (people_seen(engines["fast"]), people_seen(engines["careful"])) == (by_fast, by_careful)


def test_a_camera_never_loads_the_careful_model(engines, tmp_path):
    list(mopn.Counter().stream(folder_of(tmp_path / "a", [0, 0, 0])))
    list(mopn.Counter().stream(folder_of(tmp_path / "b", [0, 1]), folder_fps=1))
    assert list(engines) == ["fast"]


def test_one_picture_in_memory_gets_the_careful_model(engines):
    mopn.Counter().count(markers.picture(5))
    assert (people_seen(engines["fast"]), people_seen(engines["careful"])) == ([], [5])


@pytest.mark.parametrize("name", ["fast", "careful"])
def test_a_named_model_runs_alone(engines, tmp_path, name):
    counter = mopn.Counter(name)
    counter.count(markers.picture(3))
    list(counter.stream(folder_of(tmp_path, [1, 0, 0, 0])))
    assert {name: people_seen(each) for name, each in engines.items()} == {name: [3, 4, 5, 6, 7]}


def test_an_unreadable_photograph_loses_no_other(engines, tmp_path):
    (folder_of(tmp_path, [0, 1, 1]) / "9.png").write_bytes(b"not a picture")
    counts = []
    with pytest.raises(mopn.IncompleteError, match="skipped 1 of 4"):
        counts.extend(round(result.count) for result in mopn.Counter().stream(tmp_path))
    assert counts == [4, 5, 6]


def test_a_blank_frame_does_not_turn_a_camera_into_photographs(engines, tmp_path):
    save(folder_of(tmp_path, [0, 0, 0, 0]) / "1.png", 0 * markers.picture(0))
    assert [round(result.count) for result in mopn.Counter().stream(tmp_path)] == [4, 0, 6, 7]
    assert list(engines) == ["fast"]


def test_a_preview_uses_the_model_that_a_count_would(engines, cli, tmp_path):
    folder = folder_of(tmp_path / "a", [1, 0, 0, 0])
    for frame in (0, 2):
        assert cli("preview", folder, "--frame", frame, "-o", tmp_path / "a.png").status == 0
    assert (people_seen(engines["fast"]), people_seen(engines["careful"])) == ([6], [4])
