import subprocess
import sys

import markers
import pytest
from footage import save


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['scipy'] = None; from mopn.cli.main import main; main()"
    command = [sys.executable, "-c", code, "evaluate", tmp_path, "--dataset", "mall"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[train]" in done.stderr


def test_a_variable_that_is_not_set_is_named(cli):
    assert cli("count", "rtsp://me:${UNSET_NAME}@127.0.0.1:9/").refused("UNSET_NAME is not set")


MISTYPED = (
    "ftp://me:hunter2@127.0.0.1:9/a",
    "rtsp:/me:hunter2@127.0.0.1:9/a",
    "rtsp//127.0.0.1/x?password=hunter2",
    "rtsp//127.0.0.1/hunter2/live",
    "rtsp;//127.0.0.1/hunter2",
    "rtsp:127.0.0.1/hunter2",
    "rtsp:\\\\127.0.0.1\\hunter2",
    "rtsp ://me:hunter2 too@127.0.0.1/a",
    "//me:a hunter2 b@127.0.0.1/a",
    "me:hunter2@127.0.0.1:9/a",
    "127.0.0.1/user=me_password=hunter2_channel=1",
    "localhost:9/hunter2",
    "localhost/video?p=it's hunter2.toml",
    "\u201crtsp://127.0.0.1/hunter2\u201d",
    "rtsp://127.0.0.1:hunter2#@127.0.0.1/a",
)


@pytest.mark.parametrize(
    "command",
    [
        "count {}",
        "count a.png {}",
        "count a.png --fps={}",
        "count a.png -o {}",
        "count a.png --scene {}",
        "count a.png --model {}",
        "{}",
        "info {}",
        "serve {}",
        "batch {} -o new",
        "preview {} -o new.png",
        "suggest {} -o new",
        "adapt {} --labels a.csv -o new.mopn",
        "evaluate {} --dataset mall",
    ],
)
def test_a_mistyped_or_misplaced_address_is_not_repeated(cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.png", markers.picture(1))
    for address in MISTYPED:
        if "-o {}" in command and "/" not in address:  # a name that a file can have
            continue
        outcome = cli(*(word.format(address) for word in command.split()))
        assert outcome.status > 0
        assert "hunter2" not in outcome.out + outcome.err
