"""Fixtures for every tier. What only some tiers need is imported by the fixture that needs it."""

import csv
import os
import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import markers
import pytest
from fake_engine import FakeEngine
from footage import encode
from hypothesis import settings
from paths import FROZEN_MODEL, SHIPPED_MODEL

import mopn
from mopn.cli.main import run
from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza, write_clip
from mopn.engines.options import EngineOptions
from mopn.video.frame import resize

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(self.out.splitlines(keepends=True)))

    def refused(self, cause, status=1):
        """One line that names the cause, and no results."""
        assert (self.status, self.out) == (status, "")
        assert len(self.err.splitlines()) == 1
        assert cause in self.err
        return True


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def counter():
    """The shipped model, for tests of its accuracy."""
    return mopn.Counter(SHIPPED_MODEL)


@pytest.fixture(scope="session")
def frozen_counter():
    """A real network whose weights never change."""
    return mopn.Counter(FROZEN_MODEL)


@pytest.fixture
def fake_engines(monkeypatch):
    """Makes every engine of this process a `FakeEngine`. Lists them as they are built."""
    built = []

    def engine(options, model=None):
        built.append(FakeEngine.for_options(options))
        return built[-1]

    monkeypatch.setattr(EngineOptions, "engine", engine)
    return built


@pytest.fixture
def fake_counter(fake_engines):
    """With a model named, so that pictures and video share one engine."""
    return mopn.Counter("fast")


@pytest.fixture(scope="session")
def marked_clip(tmp_path_factory):
    """Twenty frames at ten a second, of `markers.five_people`."""
    pictures = [markers.picture(markers.five_people(frame)) for frame in range(20)]
    return markers.film(tmp_path_factory.mktemp("marked") / "marked.mp4", pictures)


@pytest.fixture(scope="session")
def plaza():
    return Plaza(DEMO_SEED)


@pytest.fixture(scope="session")
def clip(plaza, tmp_path_factory):
    """Twenty frames at ten a second."""
    path = tmp_path_factory.mktemp("clip") / "plaza.mp4"
    write_clip(plaza, path, frames=20, rate=10)
    return path


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs a browser: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@pytest.fixture(scope="session")
def real_data():
    if "MOPN_DATA" not in os.environ:
        pytest.skip("needs real footage: set MOPN_DATA (see docs/development.md)")
    return Path(os.environ["MOPN_DATA"])


@pytest.fixture
def processes(tmp_path):
    from services import Processes

    with closing(Processes(tmp_path)) as started:
        yield started


@pytest.fixture(scope="session")
def loops(plaza, tmp_path_factory):
    """Six seconds at five frames a second, in two sizes, with a key frame each second."""
    folder, pictures = (
        tmp_path_factory.mktemp("loops"),
        [plaza.picture(6 + n / 5) for n in range(30)],
    )

    def prepare(stream):
        stream.codec_context.options = {"g": "5", "bf": "0", "preset": "ultrafast"}

    return [
        encode(
            folder / f"{size[0]}.mp4",
            [resize(each, size) for each in pictures],
            rate=5,
            prepare=prepare,
        )
        for size in ((640, 480), (480, 360))
    ]
