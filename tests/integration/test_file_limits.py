"""Label, scene and site files past their stated limits are refused, in bounded memory."""

import subprocess
import sys

import pytest

READ = """
import resource, sys
from pathlib import Path
from mopn import MopnError
from mopn.annotations.reading import read_annotations
from mopn.scene.schema import SCENE
from mopn.server.site import SITE

in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 150 * 2**20,) * 2)
path = Path(sys.argv[1])
try:
    {"scene": SCENE.read, "site": SITE.read}.get(path.stem, read_annotations)(path)
except MopnError as error:
    print(error)
"""
SIZE = "size = [640, 480]\n"
ZONE = '[[zone]]\nname = "a"\npolygon = ['
CAMERA = '[[camera]]\nname = "a"\nsource = "a.mp4"\n'


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with /proc and RLIMIT_AS")
@pytest.mark.parametrize(
    ("name", "start", "repeated", "times", "end", "cause"),
    [
        ("a.csv", "frame,x,y\n", "0,1,1\n", 2**20 + 1, "", "limit of 1,048,576 labels"),
        ("a.csv", "frame,x,y\n", "\n", 2**22, "", "limit of 3,145,728 lines"),
        ("a.csv", "frame,x,y\n", "11,", 8_000_000, "", "limit of 8,000,000 values"),
        ("a.json", "[", "{},", 4_000_000, "{}]", "limit of 8,000,000 values"),
        ("a.xml", "<annotations>", "<a/>", 8_000_000, "", "limit of 8,000,000 values"),
        ("a.txt", "", "0 .5 .5 .1 .1\n", 300_000, "", "limit of 4 MiB"),
        ("scene.toml", SIZE + ZONE, "[1,1],", 200_000, "]", "limit of 1 MiB"),
        ("scene.toml", SIZE + ZONE, "[1,1],", 20_000, "]", "limit of 2000"),
        ("scene.toml", SIZE + ZONE, "1,", 200_000, "]", "polygon: expected points"),
        ("scene.toml", SIZE, ZONE + "[0,0],[9,0],[9,9]]\n", 5000, "", "zone: there are more"),
        ("scene.toml", SIZE, "[[line]]\n", 100_000, "", "line 1: `name` is missing"),
        ("site.toml", "", CAMERA, 5000, "", "camera: there are more than the limit of 256"),
        ("site.toml", "webhooks = [", '"http://a",', 101, "]\n" + CAMERA, "limit of 100"),
    ],
)
def test_a_file_past_a_limit_gets_a_message(tmp_path, name, start, repeated, times, end, cause):
    (file := tmp_path / name).write_text(start + repeated * times + end)
    done = subprocess.run([sys.executable, "-c", READ, file], capture_output=True, text=True)
    file.unlink()
    assert (cause in done.stdout, done.stderr) == (True, "")
