"""The yardstick: CSRNet in PyTorch fp32, from a video to a CSV on standard output.

The architecture is the `lwcc` package's. Its weights are random, which does not change its speed.
"""

import sys

import av
import torch
from lwcc.models.CSRNet import CSRNet
from torchvision.transforms.functional import normalize, to_tensor

network = CSRNet().eval()
print("frame,count")
with av.open(sys.argv[1]) as video, torch.inference_mode():
    for index, frame in enumerate(video.decode(video=0)):
        picture = normalize(to_tensor(frame.to_ndarray(format="rgb24")), [0.45] * 3, [0.225] * 3)
        print(f"{index},{network(picture[None]).sum():.3f}", flush=True)
