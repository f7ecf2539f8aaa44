"""A full disk or a kill, in the middle of a write, never leaves half a scene or history."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from mopn.server.storage.history import History
from mopn.server.storage.scene_store import SceneStore

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
# A write past RLIMIT_FSIZE is cut short. The next one fails, or kills if its signal is not ignored.
DISK = """
import resource, signal, sys
from pathlib import Path
from types import SimpleNamespace
from mopn.server.storage.history import History
from mopn.scene.readings import Crossings, Reading
from mopn.server.storage.scene_store import SceneStore

path, room, fault = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fault == "kill" else signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (room, most))
"""
SAVE_A_SCENE = """
store = SceneStore(path)
store.save({"size": [640, 480], "alert": [{"above": 2}] * 50}, store.version())
"""
KEEP_HISTORY = """
import time
history, one = History(path), {"gate": Crossings(1, 0)}
for written in range(1000):
    history.add("hall", time.time(), Reading(SimpleNamespace(count=5), {}, one, crossed=one))
    history.flush()
    if history.problem:
        break
    print(written + 1, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
history.close()
"""


def interrupted(code, path, room, fault):
    command = [sys.executable, "-B", "-c", DISK + code, path, str(room), fault]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode == -signal.SIGXFSZ) == (fault == "kill"), done.stderr
    return done


def crossings(path):
    """By the seconds in a row."""
    with closing(History(path)), closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        sums = "SELECT seconds, sum(total) FROM samples WHERE kind = 'in' GROUP BY seconds"
        return dict(database.execute(sums))


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_scene_stays_as_it_was(tmp_path, fault):
    (file := tmp_path / "scene.toml").write_text("size = [320, 240]\n")
    done = interrupted(SAVE_A_SCENE, file, 100, fault)
    assert SceneStore(file).content() == {"size": [320, 240]}
    if fault == "full disk":
        assert ("File too large" in done.stderr, list(tmp_path.iterdir())) == (True, [file])


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("room", [1000, 10_000])
def test_a_history_that_was_being_made_is_made_again(tmp_path, room, fault):
    done = interrupted(KEEP_HISTORY, tmp_path / "history.sqlite", room, fault)
    assert ("cannot open the history" in done.stderr) == (fault == "full disk")
    assert crossings(tmp_path / "history.sqlite") == {}


@pytest.mark.parametrize(("fault", "kept_for_later"), [("kill", 0), ("full disk", 1)])
def test_a_history_keeps_every_whole_write_and_no_half_one(tmp_path, fault, kept_for_later):
    done = interrupted(KEEP_HISTORY, tmp_path / "history.sqlite", 100_000, fault)
    expected = int(done.stdout.split()[-1]) + kept_for_later
    assert ("cannot write the history" in done.stderr) == (fault == "full disk")
    assert crossings(tmp_path / "history.sqlite") == dict.fromkeys((1, 60, 3600), expected)
