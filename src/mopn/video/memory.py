"""Pictures that a program already has in memory: one alone, or `Frames`."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from numbers import Real
from pathlib import Path

import numpy as np
from PIL import Image

from mopn.arrays import Array, Picture
from mopn.clock import RecordingClock, time_zone
from mopn.errors import UsageError
from mopn.video.frame import MAX_IMAGE_PIXELS, Frame, over_limit
from mopn.video.images import to_picture
from mopn.video.source import RATES, open_source

AnyImage = str | os.PathLike[str] | Image.Image | Array
AnyTime = float | timedelta | datetime | np.datetime64 | np.timedelta64

CHANNELS = (1, 3, 4)
OVERSHOOT = 0.25  # of the range of floats: resizing and sharpening leave values beyond its ends


def _is_image_shape(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in CHANNELS)


def _checked_array(image: object) -> Array:
    """The image as an array of numbers, with rows, columns and perhaps channels."""
    expected = "expected a grey, RGB or RGBA array (height, width, channels), a PIL image or a path"
    if not hasattr(image, "__array__") and not isinstance(image, list):
        hint = ", which OpenCV gives when it cannot read" if image is None else ""
        raise UsageError(f"{expected}, not {type(image).__name__}{hint}")
    try:
        array = np.asarray(image)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor on a GPU
        raise UsageError(f"{expected}: {error}") from error
    if array.dtype.kind not in "uif" or not _is_image_shape(array.shape) or not array.size:
        channels_first = array.ndim == 3 and len(array) in CHANNELS
        hint = ": put the channels last" if channels_first else ""
        raise UsageError(f"{expected}, not {array.dtype} {array.shape}{hint}")
    if math.prod(array.shape[:2]) > MAX_IMAGE_PIXELS:
        raise UsageError(f"cannot count the array: {over_limit(MAX_IMAGE_PIXELS)}")
    return array


def _eight_bit(array: Array) -> Array:
    """Scales 16 bits, and floats from 0 to 1, to the range of 0 to 255 that others must have."""
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind == "u" and array.itemsize == 2 and high > 255:
        return (array >> 8).astype(np.uint8)
    white = 1 if array.dtype.kind == "f" and high <= 1 + OVERSHOOT else 255
    if not (low >= -OVERSHOOT * white and high <= (1 + OVERSHOOT) * white):  # nor is NaN
        raise UsageError(
            f"expected values from 0 to 255, or floats from 0 to 1, not from {low:g} to {high:g}: "
            "give the picture as it was before any normalisation"
        )
    return np.clip(np.rint(array * np.float32(255 / white)), 0, 255).astype(np.uint8)


def _picture_of(image: object, *, bgr: bool) -> Picture:
    """An RGB copy of an array, which the caller is then free to use again."""
    array = _eight_bit(_checked_array(image))
    if array.shape[2:] == (1,):
        array = array[..., 0]
    if bgr and array.ndim == 3:
        array = array.take((2, 1, 0, 3)[: array.shape[2]], axis=2)
    return array.copy() if array.shape[2:] == (3,) else to_picture(Image.fromarray(array))


def to_frame(image: AnyImage, *, bgr: bool = False) -> Frame:
    """Makes a frame of an image file, a PIL image or an array. Only an array can be `bgr`."""
    if isinstance(image, str | os.PathLike):
        source = open_source(image)
        if source.length != 1:
            raise UsageError(f"{image} is not a single image: count it with stream()")
        (frame,) = source
        return frame
    if isinstance(image, Image.Image):
        return Frame.of(_checked_array(to_picture(image)))
    return Frame.of(_picture_of(image, bgr=bgr))


def _as_time(given: object) -> float | datetime:
    """Seconds or a datetime, of any of Python's, NumPy's and pandas's kinds of time."""
    time = given
    if isinstance(time, np.datetime64 | np.timedelta64):
        time = time.astype(f"{time.dtype.char}8[us]").item()
    if isinstance(time, timedelta):
        time = time.total_seconds()
    if isinstance(time, datetime) and time == time:  # pandas's missing time differs from itself
        # As Python's own: pandas refuses a zone for a time that the clocks showed twice.
        return datetime.combine(time.date(), time.timetz())
    if isinstance(time, Real) and math.isfinite(time):
        return float(time)
    raise UsageError(f"its time must be seconds, a timedelta or a datetime, not {given!r}")


class _Timeline:
    """Turns the caller's times into seconds, and checks that they go forward."""

    def __init__(self, times: Iterable[AnyTime], zone: tzinfo | None):
        self.clock: RecordingClock | None = None  # from the first time, if that is a datetime
        self._zone = zone
        self._times = iter(times)
        self._first: float | datetime | None = None
        self._last: tuple[float, object] = (-math.inf, None)  # in seconds, and as it was given

    def next_seconds(self) -> float:
        try:
            given = next(self._times)
        except StopIteration:
            raise UsageError("it has no time: there are fewer times than images") from None
        time = _as_time(given)
        if isinstance(time, datetime):
            self._zone = self._zone or time.tzinfo or time_zone()
            time = time.replace(tzinfo=time.tzinfo or self._zone)
            if self._first is None:
                self.clock = RecordingClock(time.timestamp(), self._zone)
        first = self._first = time if self._first is None else self._first
        if isinstance(time, datetime) and isinstance(first, datetime):
            # Subtracting datetimes would be an hour out across a change of the clocks.
            seconds = round(time.timestamp() - first.timestamp(), 6)
        elif isinstance(time, float) and isinstance(first, float):
            seconds = time
        else:
            raise UsageError("give every time in seconds, or every time as a datetime")
        if seconds <= self._last[0]:
            raise UsageError(f"its time, {given}, is not after the last frame's, {self._last[1]}")
        self._last = (seconds, given)
        return seconds


class Frames:
    """A source for `Counter.stream`, of any iterable of arrays, PIL images or image files.

    Each image is taken in the caller's thread when its result is asked for, and is copied.
    """

    named_frames = False
    live = True  # so nothing is read ahead
    length: int | None = None
    files: Sequence[Path] = ()

    def __init__(
        self,
        images: Iterable[AnyImage],
        fps: float | None = None,
        *,
        times: Iterable[AnyTime] | None = None,
        bgr: bool = False,
    ):
        """`fps` is the images' rate. `times` gives each its own: seconds, or a datetime.

        With neither, they are counted as a folder's images are. `bgr` is for OpenCV's arrays.
        """
        is_one_image = isinstance(images, str | bytes | os.PathLike) or _is_image_shape(
            getattr(images, "shape", ())
        )
        if is_one_image or isinstance(images, Mapping) or not _is_iterable(images):
            raise UsageError(
                f"Frames takes an iterable of images, not one {type(images).__name__}: give one "
                "image to count(), and the name of a video or a folder to stream()"
            )
        if fps is not None and not (isinstance(fps, Real) and RATES[0] <= fps <= RATES[1]):
            raise UsageError(f"fps must be a number from {RATES[0]:g} to {RATES[1]:g}, not {fps!r}")
        if times is not None and not _is_iterable(times):
            raise UsageError(f"times must be an iterable, with one for each image, not {times!r}")
        self.rate: float | None = None if fps is None else float(fps)
        self.has_times = fps is not None or times is not None
        self.zone: tzinfo | None = None  # of `clock`, and of datetimes that have none
        self.clock: RecordingClock | None = None  # known once a datetime has been read
        self._images = images
        self._times = times
        self._bgr = bgr

    def __iter__(self) -> Iterator[Frame]:
        timeline = None if self._times is None else _Timeline(self._times, self.zone)
        index = None
        for index, image in enumerate(self._images):
            try:
                frame = to_frame(image, bgr=self._bgr)
                time = timeline.next_seconds() if timeline else self.rate and index / self.rate
            except UsageError as error:
                raise UsageError(f"frame {index}: {error}") from None
            self.clock = timeline.clock if timeline else None
            yield replace(frame, index=index, time=time)
        if index is None:
            raise UsageError("there are no images; a generator gives its own only once")


def _is_iterable(value: object) -> bool:
    """Without starting it, which may open a camera."""
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")
