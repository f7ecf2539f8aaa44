"""Count one video at four resolutions.

python benchmarks/resolutions.py VIDEO [--frames N] [--model M]
"""

import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import fmean

import cyclopts

import mopn
from mopn.video.source import open_source
from mopn.video.writer import VideoWriter


def main(video: Path, *, frames: int = 100, model: Path | None = None):
    counter, source = mopn.Counter(model), open_source(video)
    width, height = next(iter(source)).size
    for lines in (480, 720, 1080, 2160):
        size = (2 * round(lines * width / height / 2), lines)
        with tempfile.TemporaryDirectory() as folder:
            with closing(
                VideoWriter(copy := Path(folder, "copy.mp4"), size, source.rate)
            ) as writer:
                for frame in islice(source, frames):
                    writer.write(frame.picture(size), frame.time)
            results = list(counter.stream(copy))
        sizes = {result.working_size for result in results}
        print(f"{lines}p: mean {fmean(result.count for result in results):.2f}, counted at {sizes}")


if __name__ == "__main__":
    cyclopts.run(main)
