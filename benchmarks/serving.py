"""Serve 720p RTSP streams at 10 frames a second, and measure rate, lag, memory and outages.

python benchmarks/serving.py VIDEO [--cameras 8] [--minutes 2] [--outages]

It needs mediamtx and ffmpeg on PATH, and Linux. Each frame shows its number as a bar code. Lag is
how long after a light reader of the same stream received a frame the server shows it as counted.
"""

import io
import signal
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from threading import Thread

import av
import cyclopts
import numpy as np
from PIL import Image

from mopn.video.source import open_source
from mopn.video.writer import VideoWriter

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from services import Processes, eventually, free_port

RATE = 10
FRAMES = 400
BITS = 10


def write_loop(video, path, size):
    width, height = size
    with closing(VideoWriter(path, size, RATE, key_frame_every=RATE)) as writer:
        for number, frame in enumerate(islice(cycle(open_source(video)), FRAMES)):
            picture = frame.picture(size).copy()
            bars = 255 * (number >> np.arange(BITS) & 1)
            picture[-height // 18 :] = np.repeat(bars, width // BITS)[:, None]
            writer.write(picture, number / RATE)


def number_in(picture):
    row = picture[-3, :, 0]
    middles = ((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)
    return int((row[middles] > 127) @ (1 << np.arange(BITS)))


def note_arrivals(url, arrivals):
    """Only key frames are decoded; the frames after one follow it in order."""
    with av.open(url, options={"rtsp_transport": "tcp"}) as container:
        number = None
        for packet in container.demux(video=0):
            now = time.monotonic()
            if packet.is_keyframe:
                for each in packet.decode():
                    number = number_in(each.to_ndarray(format="rgb24"))
            elif number is not None:
                number += 1
            arrivals[number] = now


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def measure_load(server, url, minutes):
    arrivals = {}
    Thread(target=note_arrivals, args=(url, arrivals), daemon=True).start()
    time.sleep(15)
    for minute in range(minutes):
        rates, lags, ends = [], [], time.monotonic() + 60
        while time.monotonic() < ends:
            rates.append([camera["fps"] for camera in server.ask("/api/cameras").json()])
            answer = server.ask("/api/cameras/0/picture.jpg?overlay=false&width=320")
            shown = number_in(np.array(Image.open(io.BytesIO(answer.content))))
            lags.append(time.monotonic() - arrivals[shown])
            time.sleep(1.5)
        print(
            f"minute {minute + 1}: slowest camera {np.mean(rates, axis=0).min():.1f} a second, "
            f"lag {np.median(lags):.2f} s (most {max(lags):.2f}), "
            f"{megabytes(server.process):.0f} MB",
            flush=True,
        )


def measure_outages(processes, server, rtsp, port, other_loop):
    def timed(what, status):
        began = time.monotonic()
        server.until(status)
        print(f"{what}: {status} after {time.monotonic() - began:.1f} s", flush=True)

    rtsp.kill()
    timed("Server killed", "offline")
    time.sleep(10)
    rtsp = processes.rtsp_server(port)
    processes.publish(other_loop, port, "0")
    timed("Back at another size", "live")
    rtsp.send_signal(signal.SIGSTOP)
    timed("Server silent", "offline")
    time.sleep(10)
    rtsp.kill()
    rtsp.wait()
    processes.rtsp_server(port)
    processes.publish(other_loop, port, "0")
    timed("Back again", "live")


def main(video: Path, *, cameras: int = 8, minutes: int = 2, outages: bool = False):
    with (
        tempfile.TemporaryDirectory() as name,
        closing(Processes(folder := Path(name))) as processes,
    ):
        write_loop(video, folder / "720.mp4", (1280, 720))
        rtsp = processes.rtsp_server(port := free_port())
        site = ""
        for number in range(cameras):
            processes.publish(folder / "720.mp4", port, number)
            site += f'[[camera]]\nname = "{number}"\nsource = "rtsp://127.0.0.1:{port}/{number}"\n'
        (folder / "site.toml").write_text(site)
        server = processes.serve("site.toml")
        eventually(
            lambda: all(each["count"] is not None for each in server.ask("/api/cameras").json())
        )
        if outages:
            write_loop(video, folder / "360.mp4", (640, 360))
            measure_outages(processes, server, rtsp, port, folder / "360.mp4")
        else:
            measure_load(server, f"rtsp://127.0.0.1:{port}/0", minutes)


if __name__ == "__main__":
    cyclopts.run(main)
