"""Writing video that browsers play: H.264 in MP4."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from mopn.arrays import Array, Picture, Size

TICKS_PER_SECOND = 90_000
MAX_GAP_SECONDS = 6 * 3600  # MP4 states a picture's ticks in 31 bits
SHORTENED_GAP_SECONDS = 0.5  # what a longer gap becomes, so that a picture a day is a time-lapse
NOMINAL_RATES = (0.001, 1000)  # frames a second: the range that the encoder is told of
# FFmpeg's numbers for the colour space and range that OpenCV's conversion gives.
BT601 = 6
LIMITED_RANGE = 1


def _playable(gap_seconds: float) -> float:
    return gap_seconds if gap_seconds <= MAX_GAP_SECONDS else SHORTENED_GAP_SECONDS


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
        nominal_rate = Fraction(min(max(rate, NOMINAL_RATES[0]), NOMINAL_RATES[1]))
        self._stream = self._container.add_stream(
            "libx264", nominal_rate.limit_denominator(1001), options
        )
        self._stream.width, self._stream.height = size
        self._stream.time_base = self._stream.codec_context.time_base = Fraction(
            1, TICKS_PER_SECOND
        )
        self._stream.codec_context.colorspace = BT601
        self._stream.codec_context.color_range = LIMITED_RANGE
        self._ticks_per_frame = max(1, round(TICKS_PER_SECOND * _playable(1 / rate)))
        self._last_tick = -1
        self._last_time = 0.0
        self._seconds_cut = 0.0
        # Now, because FFmpeg crashes if it is given packets after it has failed to do this.
        self._container.start_encoding()

    def write(self, picture: Picture, time: float) -> None:
        """Add a picture at `time`, in seconds, or just after the one before if that is later."""
        planes: Array = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        gap = time - self._last_time
        self._last_time = time
        self._seconds_cut += gap - _playable(gap)
        tick = round((time - self._seconds_cut) * TICKS_PER_SECOND)
        frame.pts = self._last_tick = max(tick, self._last_tick + 1)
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
