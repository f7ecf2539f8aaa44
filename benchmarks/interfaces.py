"""Everything that users call, once each, on small and large inputs."""

import shutil
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from PIL import Image
from scene_cost import busy_scene
from timing import MOPN, print_head, print_row, remade, repeated, timed

from mopn.datasets.synthetic.plaza import Plaza, write_clip

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from services import Processes

RATE = 25
HOUR_RATE = 7
FRAMES = 400
SIZES = {"240p": (320, 240), "480p": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
STREAM = (
    "import mopn, sys\nprint()\nfor each in mopn.Counter().stream(sys.argv[1]): print(flush=True)"
)
COUNT = (
    "import mopn, sys, PIL.Image\nprint()\n"
    "counter, image = mopn.Counter('fast'), PIL.Image.open(sys.argv[1])\n"
    "for _ in range(100): print(counter.count(image).count, flush=True)"
)
ROUTES = (
    "/",
    "/api/cameras",
    "/api/cameras/camera/picture.jpg",
    "/api/cameras/camera/history",
    "/metrics",
)


def _counting(video, folder, hour):
    clips = {
        name: remade(video, folder / f"{name}.mp4", size, FRAMES, RATE)
        for name, size in SIZES.items()
    }
    count, small, large = (*MOPN, "count"), clips["480p"], clips["1080p"]
    (images := folder / "images").mkdir()
    remade(small, images / "%d.jpg", SIZES["480p"], 100)
    Image.open(images / "1.jpg").resize((6000, 4500)).save(photograph := folder / "27.jpg")
    (scene := folder / "scene.toml").write_text(busy_scene(*SIZES["1080p"]))
    write_clip(Plaza(1, people=0), empty := folder / "empty.mp4", 200, RATE)
    write_clip(Plaza(1, (1600, 1200), 2000, 0.05), packed := folder / "packed.mp4", 60, RATE)
    (archive := folder / "archive").mkdir()
    for number in range(8):
        shutil.copy(small, archive / f"{number}.mp4")
    yield "`mopn --help`", (*MOPN, "--help")
    yield "`count --model fast`, one image", (*count, images / "1.jpg", "--model", "fast")
    yield (
        "`count --model fast`, one image of 27 megapixels",
        (*count, photograph, "--model", "fast"),
    )
    yield "`count`, a folder of 100 frames", (*count, images)
    yield from ((f"`count`, {name}", (*count, clip)) for name, clip in clips.items())
    yield "`count`, 1080p, `--video`", (*count, large, "--video", folder / "overlay.mp4")
    yield "`count`, 4K, `--video`", (*count, clips["4K"], "--video", folder / "overlay.mp4")
    yield "`count`, 1080p, ten zones and five lines", (*count, large, "--scene", scene)
    yield "`count`, 1080p, `--report`", (*count, large, "--report", folder / "report.html")
    yield "`count`, 480p, ten times as long", (*count, repeated(small, folder / "long.mp4", 10))
    if hour:
        slow = remade(video, folder / "slow.mp4", SIZES["480p"], 60 * HOUR_RATE, HOUR_RATE)
        yield (
            "`count`, 480p, an hour at 7 a second",
            (*count, repeated(slow, folder / "hour.mp4", 60)),
        )
    yield "`count`, rendered, nobody", (*count, empty)
    yield "`count`, rendered, 2,000 people", (*count, packed)
    yield "`Counter.stream`, 480p", (sys.executable, "-c", STREAM, small)
    yield '`Counter("fast").count`, 100 times', (sys.executable, "-c", COUNT, images / "1.jpg")
    yield "`batch`, eight times 480p", (*MOPN, "batch", archive, "-o", folder / "counted")


def _learning(folder):
    clip, labels, model = (folder / name for name in ("own.mp4", "labels.csv", "own.mopn"))
    heads = write_clip(Plaza(2), clip, 100, 5)
    rows = [f"{n},{x:.1f},{y:.1f}" for n in range(0, 100, 10) for x, y in heads[n]]
    labels.write_text("\n".join(["frame,x,y", *rows]))
    own = (clip, "--dataset", "own", "--labels", labels)
    yield "`adapt`, ten frames", (*MOPN, "adapt", clip, "--labels", labels, "-o", model)
    yield "`train --minutes 1`, the same", (*MOPN, "train", *own, "--minutes", 1, "-o", model)
    yield "`evaluate`, the same", (*MOPN, "evaluate", *own, "--model", model)


def _print_server(folder):
    print_head("The server's route, while it counts 1080p", "Time to answer, median of 20")
    with closing(Processes(folder)) as processes:
        server = processes.serve(folder / "1080p.mp4")
        server.until("live")
        for route in ROUTES:
            seconds = []
            for _ in range(20):
                began = time.perf_counter()
                server.ask(route).raise_for_status()
                seconds.append(time.perf_counter() - began)
                time.sleep(0.1)
            print_row(f"`{route}`", f"{1000 * median(seconds):.0f} ms")


def time_interfaces(video, folder, hour):
    calls = [*_counting(video, folder, hour), *_learning(folder)]
    print_head("Call", "Whole time", "Time to the first row", "Frames a second", "Peak memory")
    for name, command in calls:
        seconds, megabytes, first_row, fps = timed(*command)
        is_table = name.startswith(("`count", "`Counter"))
        print_row(
            name,
            f"{seconds:.3g} s",
            f"{first_row:.2f} s" if is_table else "",
            f"{fps:.0f}" if is_table and fps else "",
            f"{megabytes:,.0f} MB",
        )
    _print_server(folder)
