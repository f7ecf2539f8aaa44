"""Making and reading the files that tests count."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image


def texture(seed, size=(160, 128), blur=2.0):
    noise = np.random.default_rng(seed).random((size[1], size[0], 3), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), blur)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def encode(
    path,
    pictures,
    *,
    rate=10,
    times=None,
    codec="libx264",
    options=None,
    prepare=None,
    settings=None,
    first_track=None,
    pixels="yuv420p",
    colours=None,
):
    """`options` are the container's, `settings` the codec's, and `colours` the conversion's."""
    with av.open(str(path), "w", options=options or {}) as container:
        other_packets = first_track(container) if first_track else ()
        stream = container.add_stream(codec, rate, settings or {})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pixels
        if times:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        container.mux(list(other_packets))
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if colours:
                frame = frame.reformat(format=pixels, **colours)
            frame.pts = round(1000 * times[index]) if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def barred(picture, across, down):
    """With black bars of these thicknesses on both sides."""
    return np.pad(picture, [(down, down), (across, across), (0, 0)])


def sound_track(container, seconds=1):
    stream = container.add_stream("aac", 48000, layout="mono")

    def packets():
        silence = np.zeros((1, 48000 * seconds), np.float32)
        frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        yield from stream.encode(frame) + stream.encode()

    return packets()


def difference(frame, picture):
    return np.abs(frame.picture(frame.size).astype(int) - picture).mean()


def decode(path):
    """Each frame's time and picture."""
    with av.open(str(path)) as container:
        return [(each.time, each.to_ndarray(format="rgb24")) for each in container.decode(video=0)]


def save(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, **options)
    return path
