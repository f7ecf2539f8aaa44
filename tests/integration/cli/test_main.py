import subprocess
import sys

import pytest

from mopn.video.addresses import from_environment


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['scipy'] = None; from mopn.cli.main import main; main()"
    command = [sys.executable, "-c", code, "evaluate", tmp_path, "--dataset", "mall"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[train]" in done.stderr


def test_credentials_come_from_the_environment(monkeypatch, cli):
    monkeypatch.setenv("SECRET", "a/b@c")
    assert (
        from_environment("rtsp://me:${SECRET}@host/${SECRET}") == "rtsp://me:a%2Fb%40c@host/a/b@c"
    )
    assert cli("count", "rtsp://me:${UNSET_NAME}@127.0.0.1:9/").refused("UNSET_NAME is not set")


@pytest.mark.parametrize(
    "command",
    [
        ("count", "a.mp4"),
        ("count", "a.mp4", "--fps"),
        ("count",),
        ("info",),
        ("suggest", "-o", "new"),
    ],
)
def test_a_misplaced_address_is_not_repeated(cli, command):
    for start in ("ftp://", "rtsp:/", ""):
        outcome = cli(*command, f"{start}me:hunter2@127.0.0.1:9/a")
        assert (outcome.status > 0, "hunter2" in outcome.err) == (True, False)
