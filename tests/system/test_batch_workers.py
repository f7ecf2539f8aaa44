"""`mopn batch` when processes die, on this machine and on a real Ray cluster."""

import os
import secrets
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
from batches import SMALL, statuses, summary, video
from footage import encode, texture
from paths import FROZEN_MODEL
from rigged_batch import PATIENCE
from scenes import box, scene
from services import eventually, free_port

SAME_IMPORTS = {"PYTHONPATH": os.pathsep.join(sys.path)}
TWO_NODES = """
import pathlib, signal
from ray.cluster_utils import Cluster

cluster = Cluster()
cluster.add_node(include_dashboard=False, no_monitor=True, dashboard_agent_listen_port=0)
cluster.add_node(dashboard_agent_listen_port=0)
pathlib.Path("address").write_text(cluster.address)
signal.pause()
"""


@pytest.fixture
def start(processes, tmp_path):
    def batch(*options, env=None):
        code = "import rigged_batch; rigged_batch.rigged_main()"
        arguments = ("batch", "in", "-o", "out", *SMALL, *options)
        environment = SAME_IMPORTS | {"TMPDIR": str(tmp_path / "scratch")} | (env or {})
        return processes.start(sys.executable, "-c", code, *arguments, env=environment)

    (tmp_path / "scratch").mkdir()
    return batch


def holders(top, number, driver):
    """The workers that are in the middle of a `held` video, once there are that many."""

    def found():
        assert driver.poll() is None, driver.log.read_text()
        marks = list(top.glob(".holding-*"))
        return len(marks) == number and marks

    marks = eventually(found, PATIENCE)
    return [psutil.Process(int(mark.name.split("-")[1])) for mark in marks]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_crash_costs_only_the_video_that_keeps_causing_it(start, tmp_path):
    top = tmp_path / "in"
    for name in ("crash.mp4", "held.mp4", "plain.mp4"):
        video(top / name, frames=8)
    driver = start("--workers", 2, "--model", FROZEN_MODEL)
    holders(top, 1, driver)[0].kill()
    (top / ".released").touch()

    assert driver.wait(PATIENCE) == 1
    rows = summary(tmp_path / "out")
    assert "worker died" in rows["crash.mp4"]["problem"]
    assert [row["frames"] for row in rows.values()] == ["", "8", "8"]
    assert "Traceback" not in driver.log.read_text()
    assert not list((tmp_path / "scratch").glob("mopn-*"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_loses_only_what_was_in_progress(start, cli, tmp_path, how):
    top, out = tmp_path / "in", tmp_path / "out"
    video(top / "large.mp4", frames=20), video(top / "held.mp4", frames=8)
    driver = start("--workers", 1, "--model", FROZEN_MODEL)
    (worker,) = holders(top, 1, driver)
    eventually(lambda: "large.mp4: Counted" in driver.log.read_text())
    driver.send_signal(how)

    assert driver.wait(PATIENCE) == (1 if how == signal.SIGINT else -how)
    eventually(lambda: has_ended(worker))
    assert not list((tmp_path / "scratch").glob("mopn-*"))
    assert {path.name for path in out.glob("*.csv*")} == {"large.mp4.csv", "summary.csv"}
    assert statuses(out)["held.mp4"] == "pending"

    (half := out / ".held.mp4.csv.1.partial").touch()
    again = cli("batch", top, "-o", out, *SMALL, "--model", FROZEN_MODEL)
    assert (again.status, half.exists()) == (0, False)
    assert "Skipping 1 of 2" in again.err


def long_recording(folder):
    """Four minutes in two files, each of which holds its worker."""
    folder.mkdir(parents=True)
    for name in ("held-1.mkv", "held-2.mkv"):
        encode(folder / name, [texture(0)] * 13, times=list(range(0, 130, 10)))
    return folder


def test_one_cameras_parts_are_counted_side_by_side_and_after_an_interruption(start, cli, tmp_path):
    door, out = long_recording(tmp_path / "in/door"), tmp_path / "out"
    options = ("--cameras", "--workers", 2, "--model", FROZEN_MODEL)
    driver = start(*options)
    holders(door, 2, driver)
    driver.send_signal(signal.SIGINT)
    assert driver.wait(PATIENCE) == 1
    assert "interrupted with 1 pending" in driver.log.read_text()

    assert cli("batch", door.parent, "-o", out, *SMALL, *options).status == 0
    assert "door,done,door/intervals.csv,26," in (out / "summary.csv").read_text()


@pytest.fixture
def cluster(processes):
    """Two nodes of one core each, on loopback. Gives its address, and a driver's environment."""
    with TemporaryDirectory(prefix="ray") as home:  # pytest's paths are too long for sockets
        # Without this file the head asks cloud metadata servers, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env = SAME_IMPORTS | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # or the head reports that statistics are off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
            "RAY_raylet_start_wait_time_s": str(PATIENCE),
            "RAY_health_check_failure_threshold": "60",  # a loaded node is not a dead one
        }
        keeper = processes.start(sys.executable, "-c", TWO_NODES, env=env)
        address = keeper.log.with_name("address")
        try:
            eventually(lambda: address.exists() or keeper.poll(), PATIENCE)
            assert keeper.poll() is None, keeper.log.read_text()
            yield eventually(address.read_text), env
        finally:
            started = [] if keeper.poll() else psutil.Process(keeper.pid).children(recursive=True)
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            eventually(lambda: all(map(has_ended, started)))


def test_two_ray_nodes_share_the_work_and_outlive_a_worker(start, cluster, cli, clip, tmp_path):
    top, out, (address, env) = tmp_path / "in", tmp_path / "out", cluster
    video(top / "held-1.mp4", frames=8)
    shutil.copy(clip, top / "held-2.mp4")
    video(top / "crash.mp4", frames=6)  # the smallest start last
    (top / "noise.mp4").write_bytes(b"\x01" * 99)
    scene(tmp_path, zone=[{"name": "left", "polygon": box(0, 0, 320, 480)}])
    shutil.copy(FROZEN_MODEL, tmp_path / "m.mopn")
    options = ("--scene", tmp_path / "scene.toml", "--model", tmp_path / "m.mopn")
    alone = {name: cli("count", top / name, *SMALL, *options).out for name in top.glob("held*")}

    tokenless = start("--ray", address, env=env | {"RAY_AUTH_TOKEN": ""})
    assert tokenless.wait(PATIENCE) == 1
    (refusal,) = tokenless.log.read_text().splitlines()
    assert "cannot join the Ray cluster" in refusal
    assert "token" in refusal

    driver = start("--ray", address, *options, env=env)
    first, second = holders(top, 2, driver)
    assert first.ppid() != second.ppid()  # each node's raylet starts its workers
    (tmp_path / "scene.toml").unlink()  # the next worker can only have been sent these
    (tmp_path / "m.mopn").unlink()
    first.kill()
    (top / ".released").touch()

    assert driver.wait(PATIENCE) == 1
    assert {path: (out / f"{path.name}.csv").read_text() for path in alone} == alone
    assert "worker died" in summary(out)["crash.mp4"]["problem"]
    assert "damaged" in summary(out)["noise.mp4"]["problem"]
    assert "Traceback" not in driver.log.read_text()

    shutil.rmtree(top)
    (long_recording(top / "door") / ".released").touch()
    start("--ray", address, "--cameras", "--model", FROZEN_MODEL, env=env).wait(PATIENCE)
    assert "door,done,door/intervals.csv,26," in (out / "summary.csv").read_text()


def test_only_a_running_cluster_is_joined(cli, tmp_path):
    video(tmp_path / "in/x.mp4")
    command = ("batch", tmp_path / "in", "-o", tmp_path / "out", "--ray")
    assert cli(*command, "no-port").refused("HOST:PORT", status=2)
    assert cli(*command, f"127.0.0.1:{free_port()}").refused("cannot reach a Ray cluster")
    assert cli(*command, "no-port", "--workers", 2).refused("--workers", status=2)
