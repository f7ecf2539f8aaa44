"""What counting with the shipped model takes of a machine: memory, imports, network and files."""

import os
import subprocess
import sys

import pytest
from footage import encode
from paths import SHIPPED_MODEL

from mopn.video.frame import resize


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
    ).stdout


def test_counting_needs_no_torch_and_no_network_and_an_abandoned_stream_lets_python_exit(clip):
    code = """
import sys
watched = ("socket.connect", "socket.getaddrinfo", "os.fork")
sys.addaudithook(lambda event, _: event in watched and print(event))
import mopn
stream = mopn.Counter().stream(sys.argv[1])
print(next(stream).frame, next(stream).frame, {"torch", "scipy", "matplotlib"} & set(sys.modules))
"""
    assert python(code, clip) == "0 1 set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_memory_does_not_grow_with_the_length_of_the_video(plaza, tmp_path):
    video = encode(tmp_path / "long.mp4", [plaza.picture(5), plaza.picture(5.1)] * 125)
    code = """
import sys, mopn
for result in mopn.Counter(sys.argv[2]).stream(sys.argv[1]):
    if result.frame in (50, 249):
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    early, late = (
        int(kilobytes) / 1024 for kilobytes in python(code, video, SHIPPED_MODEL).split()
    )
    assert late < min(early + 12, 500)


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_4k_video_is_counted_in_bounded_memory(plaza, tmp_path):
    def prepare(stream):
        stream.codec_context.options = {"preset": "ultrafast"}

    pictures = [resize(plaza.picture(6), (3840, 2880))] * 12
    code = """
import sys, mopn
print(*(result.count for result in mopn.Counter(sys.argv[2]).stream(sys.argv[1])))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    video = encode(tmp_path / "a.mp4", pictures, prepare=prepare)
    *counts, kilobytes = map(float, python(code, video, SHIPPED_MODEL).split())
    assert counts == pytest.approx([len(plaza.heads(6))] * 12, rel=0.25)
    assert kilobytes < 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="sets the XDG folders")
def test_counting_writes_nowhere_but_in_the_cache_folder(plaza, tmp_path):
    video = encode(tmp_path / "a.mp4", [plaza.picture(6)] * 2)
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    subprocess.run(
        [sys.executable, "-m", "mopn", "count", video], cwd=home, env=environment, check=True
    )
    assert list(home.iterdir()) == []
