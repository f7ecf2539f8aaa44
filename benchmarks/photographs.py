"""Time `mopn count` on single rendered photographs, which get the careful model.

python benchmarks/photographs.py
"""

import tempfile
from pathlib import Path

from PIL import Image
from timing import MOPN, print_head, print_row, timed

from mopn.datasets.synthetic.plaza import Plaza

SCENES = {
    "640x480, nobody": Plaza(1, people=0),
    "640x480, 40 people": Plaza(1, people=40),
    "1920x1080, 300 people": Plaza(1, (1920, 1080), 300, 0.08),
    "33 megapixels, 200 people": Plaza(1, (11520, 2880), 200, 0.12),
}


def main():
    print_head("Photograph", "Whole time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for name, plaza in SCENES.items():
            Image.fromarray(plaza.picture(20)).save(file := Path(folder, "a.jpg"), quality=92)
            timing = timed(*MOPN, "count", file)
            print_row(name, f"{timing.seconds:.1f} s", f"{timing.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
