"""`mopn train` under `accelerate launch`."""

import os
import subprocess
import sys

import layouts
from commands import train_command
from services import free_port

from mopn.model.file import ModelFile
from mopn.training.configure import configure
from mopn.training.data.store import FrameStore
from mopn.training.options import DataOptions, RecipeOptions


def test_two_processes_share_the_work(tmp_path):
    layouts.mall(tmp_path, frames=25)
    # Each "machine" is one process, as it would be on a cluster.
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--cpu",
        "--num_machines=2",
        "--num_processes=2",
    ]
    launch += [
        "--main_process_ip=127.0.0.1",
        f"--main_process_port={free_port()}",
        "--num_cpu_threads_per_process=1",
    ]
    machines = [
        subprocess.Popen(
            [
                *launch,
                f"--machine_rank={rank}",
                "-m",
                "mopn",
                *train_command(tmp_path, tmp_path / "a.mopn", "--epochs", 5),
            ],
            env={
                **os.environ,
                "WORLD_SIZE": "2",
                "RANK": str(rank),
                "LOCAL_RANK": "0",
                "GLOO_SOCKET_IFNAME": "lo",
            },
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        first, second = (machine.communicate(timeout=300)[1] for machine in machines)
    finally:
        for machine in machines:
            machine.kill()
    assert [machine.returncode for machine in machines] == [0, 0], first + second
    assert "on 2 x cpu" in first
    assert "validation" not in second
    config, _ = configure(tmp_path, DataOptions(dataset="mall"), RecipeOptions(epochs=5))
    alone = config.steps(0, config.batches(0, FrameStore()).per_epoch)
    assert ModelFile.read(tmp_path / "a.mopn").card.steps["baseline"] == -(-alone // 2) < alone
