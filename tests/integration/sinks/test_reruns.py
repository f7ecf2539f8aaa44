"""A second run on the same outputs never mixes with the first, and never loses its result."""

import sys
from pathlib import Path

import pytest
from scenes import scene

from mopn.counting.stream import FrameStream
from mopn.files import lock_outputs
from mopn.sinks.run import OutputFiles, Run

pytestmark = pytest.mark.usefixtures("fake_engines")
OUTPUTS = {
    "output": "c.csv",
    "video": "o.mp4",
    "heads": "h.csv",
    "events": "e.jsonl",
    "report": "r.html",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    scene(tmp_path, alert=[{"above": 1, "seconds": 0}])
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def count(cli, marked_clip, folder):
    def call(**outputs):
        options = (f"--{kind}={name}" for kind, name in (outputs or OUTPUTS).items())
        return cli("count", marked_clip, "--fps", 2, "--scene", "../scene.toml", *options)

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def after_the_first_frame(monkeypatch, action):
    add = Run.add

    def add_and_act(*arguments):
        monkeypatch.setattr(Run, "add", add)
        add(*arguments)
        action()

    monkeypatch.setattr(Run, "add", add_and_act)


def interrupt():
    raise KeyboardInterrupt


def test_interrupted_reruns_keep_every_earlier_file(count, folder, monkeypatch):
    assert count().status == 0
    whole = contents(folder)
    for number in (1, 2):
        after_the_first_frame(monkeypatch, interrupt)
        outcome = count()
        assert outcome.status == 1
        assert f"The earlier c.csv is kept as {folder}/c.earlier-{number}.csv." in outcome.err
        assert len(Path("c.csv").read_text().splitlines()) == 2
        for name in OUTPUTS.values():
            Path(name).write_text("edited")
    assert count().status == 0
    kept = contents(folder)
    assert {name: kept[name.replace(".", ".earlier-1.")] for name in whole} == whole
    assert len(kept) == 3 * len(whole)


def test_reruns_that_fail_alike_leave_no_copies(count, folder, monkeypatch):
    for _ in range(2):
        after_the_first_frame(monkeypatch, interrupt)
        assert count(output="c.csv").status == 1
    assert set(contents(folder)) == {"c.csv"}


def test_a_finished_rerun_leaves_only_its_own_files(count, folder):
    for name in OUTPUTS.values():
        Path(name).write_text("yesterday")
    outcome = count()
    assert (outcome.status, "earlier" in outcome.err) == (0, False)
    assert set(contents(folder)) == set(OUTPUTS.values())
    assert b"yesterday" not in contents(folder).values()


def test_a_cameras_earlier_counts_are_kept_although_it_ends_well(fake_counter, marked_clip, folder):
    Path("c.csv").write_text("yesterday")
    frame = next(iter(FrameStream.open(marked_clip).source))
    with Run(OutputFiles(Path("c.csv")), "", None, None, print, live=True) as run:
        run.add(frame, next(iter(fake_counter.stream(marked_clip))))
    assert Path("c.earlier-1.csv").read_text() == "yesterday"


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, modes and /dev")
class TestSpecialFiles:
    def test_links_stay_links_and_private_files_private(self, count, folder):
        for name in ("c.csv", "r.html"):
            (target := folder.with_name(name)).write_text("yesterday")
            target.chmod(0o600)
            Path(name).symlink_to(target)
        assert count(output="c.csv", report="r.html").status == 0
        assert all(path.is_symlink() for path in folder.iterdir())
        assert folder.with_name("c.csv").read_text().startswith("frame,")
        assert "<html" in folder.with_name("r.html").read_text("utf-8")
        assert Path("c.csv").stat().st_mode & 0o777 == 0o600

    def test_an_open_files_alias_gets_the_rows(self, count, folder):
        Path("c.csv").write_text("yesterday")
        with Path("c.csv").open("a") as file:
            assert count(output=f"/dev/fd/{file.fileno()}").status == 0
        assert [text[:6] for text in contents(folder).values()] == [b"frame,"]

    def test_a_device_is_shared(self, count):
        with lock_outputs([Path("/dev/null")]):
            assert count(output="/dev/null").status == 0

    def test_a_report_is_written_to_a_device_and_does_not_replace_it(self, count):
        Path("r.html").symlink_to("/dev/full")
        outcome = count(output="c.csv", report="r.html")
        assert (outcome.status, Path("r.html").is_symlink()) == (1, True)
        assert outcome.err.endswith("No space left on device\n")

    def test_an_overlay_that_cannot_begin_changes_nothing(self, count):
        Path("c.csv").write_text("yesterday")
        Path("o.mp4").symlink_to("/dev/full")
        outcome = count(output="c.csv", video="o.mp4")
        assert outcome.status == 1
        assert outcome.err.endswith("o.mp4: No space left on device\n")
        assert Path("c.csv").read_text() == "yesterday"

    def test_a_link_to_a_running_output_is_refused(self, count):
        Path("link.csv").symlink_to("c.csv")
        with lock_outputs([Path("c.csv")]):
            assert count(output="link.csv").refused("another run is writing it")


def test_a_second_run_is_refused_each_output_of_the_first(count, folder, monkeypatch):
    assert count().status == 0
    alone = contents(folder)
    refusals = []

    def start_others():
        refusals.extend(count(**{kind: name}) for kind, name in OUTPUTS.items())

    after_the_first_frame(monkeypatch, start_others)
    assert count().status == 0
    assert [each.refused("another run is writing it") for each in refusals] == [True] * 5
    assert contents(folder).keys() == alone.keys()
    assert contents(folder)["c.csv"] == alone["c.csv"]
