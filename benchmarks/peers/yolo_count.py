"""Ultralytics YOLO11n, exported to OpenVINO in fp32, from a video to a CSV.

python yolo_count.py export FOLDER
python yolo_count.py ultralytics|bare FOLDER VIDEO

The weights are random, so it has no boxes to sort out, which favours it. It is exported at the
frames' own size, so nothing is padded. `bare` is its best case: the graph alone, on all cores at
once, with none of Ultralytics' code around it.
"""

import os
import sys
from pathlib import Path

mode, folder, *video = sys.argv[1:]
os.environ |= {
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "0",
    "YOLO_VERBOSE": "0",
    "YOLO_CONFIG_DIR": folder,
}
os.chdir(folder)
SHAPE = (480, 640)
EXPORTED = "yolo11n_openvino_model"
FP32 = {"INFERENCE_PRECISION_HINT": "f32"}  # as mopn; OpenVINO would pick bf16 where it can


def export():
    from ultralytics import YOLO

    YOLO("yolo11n.yaml").export(format="openvino", imgsz=SHAPE)


def ultralytics():
    import openvino as ov
    from ultralytics import YOLO

    class Core(ov.Core):
        def __init__(self):
            super().__init__()
            self.set_property("CPU", FP32)

    ov.Core = Core
    print("frame,count")
    results = YOLO(EXPORTED, task="detect")(video[0], stream=True, imgsz=SHAPE, classes=[0])
    for index, result in enumerate(results):
        print(f"{index},{len(result.boxes)}", flush=True)


def bare():
    import cv2
    import openvino as ov

    settings = FP32 | {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": 2}
    compiled = ov.Core().compile_model(Path(EXPORTED, "yolo11n.xml"), "CPU", settings)
    queue, capture, index = ov.AsyncInferQueue(compiled, 4), cv2.VideoCapture(video[0]), 0

    def finished(request, index):
        sure = request.get_output_tensor().data[0, 4] > 0.25
        os.write(1, f"{index},{sure.sum()}\n".encode())

    queue.set_callback(finished)
    print("frame,count", flush=True)
    while (picture := capture.read()[1]) is not None:
        queue.start_async([cv2.dnn.blobFromImage(picture, 1 / 255, swapRB=True)], index)
        index += 1
    queue.wait_all()


{"export": export, "ultralytics": ultralytics, "bare": bare}[mode]()
