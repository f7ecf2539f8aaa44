"""CSRNet or DM-Count as `lwcc` runs them, in PyTorch fp32, from a video to a CSV.

python lwcc_count.py NAME VIDEO

The weights are random, which does not change the speed. lwcc's default would enlarge each frame to
1,000 pixels, and be slower still.
"""

import sys
import tempfile
from itertools import count

import cv2
from lwcc import LWCC
from lwcc.models import CSRNet, DMCount

name, video = sys.argv[1], cv2.VideoCapture(sys.argv[2])
network = (
    CSRNet.CSRNet() if name == "CSRNet" else DMCount.VGG(DMCount.make_layers(DMCount.cfg["E"]))
)
print("frame,count")
with tempfile.NamedTemporaryFile(suffix=".bmp") as still:  # lwcc takes only files
    for index in count():
        works, picture = video.read()
        if not works:
            break
        cv2.imwrite(still.name, picture)
        people = LWCC.get_count(still.name, model=network.eval(), resize_img=False)
        print(f"{index},{people:.3f}", flush=True)
