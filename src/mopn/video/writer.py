"""Writing video that browsers play: H.264 in MP4."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from mopn.arrays import Array, Picture, Size

TICKS_PER_SECOND = 90_000
# FFmpeg's numbers for the colour space and range that OpenCV's conversion gives.
BT601 = 6
LIMITED_RANGE = 1


class VideoWriter:
    """Encodes pictures to a file, each at its own time."""

    def __init__(self, path: Path, size: Size, rate: float, key_frame_every: int = 50):
        """Create the file. The sides of `size` must be even, and `rate` is only nominal."""
        # Fragments until it is closed, so that even a killed process leaves a file that plays.
        self._container = av.open(
            str(path.absolute()),  # given a file object, PyAV prints a traceback if the disk fills
            "w",
            "mp4",
            options={"movflags": "hybrid_fragmented+frag_keyframe", "flush_packets": "1"},
        )
        # No B-frames: they would delay the first picture, and with it every time.
        options = {"preset": "superfast", "crf": "23", "g": str(key_frame_every), "bf": "0"}
        self._stream = self._container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), options
        )
        self._stream.width, self._stream.height = size
        self._stream.time_base = self._stream.codec_context.time_base = Fraction(
            1, TICKS_PER_SECOND
        )
        self._stream.codec_context.colorspace = BT601
        self._stream.codec_context.color_range = LIMITED_RANGE
        self._ticks_per_frame = round(TICKS_PER_SECOND / rate)
        self._last_tick = -1

    def write(self, picture: Picture, time: float) -> None:
        """Add a picture at `time`, in seconds, or just after the one before if that is later."""
        planes: Array = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = self._last_tick = max(round(time * TICKS_PER_SECOND), self._last_tick + 1)
        frame.time_base = self._stream.codec_context.time_base
        self._mux(frame)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        """Encode a frame and write its packets. None flushes the encoder."""
        for packet in self._stream.encode(frame):
            packet.duration = self._ticks_per_frame  # without one, players drop the last picture
            self._container.mux(packet)

    def close(self) -> None:
        with self._container:
            self._mux(None)
