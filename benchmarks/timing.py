"""Making footage, and timing whole processes. It needs Linux and ffmpeg."""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from typing import NamedTuple

import psutil

MOPN = (sys.executable, "-m", "mopn")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    first_row: float | None
    fps: float | None  # between the first row and the last, so that starting up is left out


def remade(source, path, size, frames, rate=None):
    """Scaled, looped to that length, and in H.264 as cameras write it. `rate` only renames time."""
    retimed = f",setpts=N/{rate}/TB" if rate else ""
    command = ["ffmpeg", "-loglevel", "error", "-stream_loop", -1, "-i", source]
    command += ["-frames:v", frames, "-vf", f"scale={size[0]}:{size[1]},setsar=1{retimed}"]
    command += ["-r", rate] * bool(rate) + ["-preset", "veryfast"] * (path.suffix == ".mp4")
    subprocess.run([*map(str, command), path], check=True)
    return path


def repeated(video, path, times):
    command = ["ffmpeg", "-loglevel", "error", "-stream_loop", str(times - 1), "-i", video]
    subprocess.run([*command, "-c", "copy", path], check=True)
    return path


def timed(*command, most_rows=None):
    """Runs a command, which may print a CSV. It is stopped after `most_rows` rows."""
    with tempfile.NamedTemporaryFile("w+") as memory, tempfile.TemporaryFile("w+") as messages:
        # GNU time, because a child of this process would be charged with this one's memory.
        watched = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={memory.name}"]
        began = time.perf_counter()
        with subprocess.Popen(
            [*watched, *map(str, command)], stdout=subprocess.PIPE, stderr=messages
        ) as process:
            rows = islice(process.stdout, 1, most_rows and most_rows + 1)
            arrivals = [time.perf_counter() - began for _ in rows]
            if stopped := len(arrivals) == most_rows:
                for child in psutil.Process(process.pid).children():
                    child.kill()
        seconds = time.perf_counter() - began
        if process.returncode and not stopped:
            messages.seek(0)
            raise SystemExit(f"{command} failed:\n{messages.read()}")
        fps = (
            (len(arrivals) - 1) / (arrivals[-1] - arrivals[0]) if arrivals[9:] or stopped else None
        )
        return Timing(seconds, int(memory.read()) / 1024, next(iter(arrivals), None), fps)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
