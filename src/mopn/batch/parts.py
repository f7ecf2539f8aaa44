"""Dividing a recording into parts that are counted side by side, and what a counted part holds.

Each part begins a little early, so that its tracks are under way by its first frame. What runs on
for longer, the totals and the alerts, is worked out when the parts are read back in order.
"""

import io
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mopn.arrays import Array, DensityMap, Picture, Size
from mopn.counting.result import Result
from mopn.drawing.privacy import THUMBNAILS, blurred
from mopn.scene.measures import WHOLE_PICTURE
from mopn.scene.readings import Crossings, Reading, ZoneReading
from mopn.sinks.report.pictures import JPEG_QUALITY, PICTURE_SIZING, PICTURES
from mopn.video.frame import Frame, resize
from mopn.video.images import read_image, to_jpeg
from mopn.video.recording import Recording

CUT_MARGIN = 1e-4  # seconds, so that no frame lies exactly on a cut
NO_MOVEMENT = np.zeros((1, 1, 2), np.float32)  # says only that a frame follows on from the last


@dataclass(frozen=True)
class PartSettings:
    """How a recording is divided. It is the same for any number of cores, and so are its counts."""

    parts: int = 32
    """How many a recording has, as far as the next two allow."""
    min_seconds: float = 120
    """Shorter parts spend more of their time on the lead-in."""
    max_seconds: float = 900
    """Longer parts lose more work when a run is stopped."""
    lead_in_seconds: float = 15
    """Footage before a part that is counted only to pick up the tracks."""
    picture_seconds: float = 10
    """For the report, the fullest frame of each such stretch is kept, and its mean density."""


PARTS = PartSettings()


@dataclass(frozen=True)
class Part:
    """A stretch of a recording, for one worker."""

    footage: Recording  # with the lead-in
    start: float  # seconds into the recording
    seconds: float  # of footage, without gaps
    hides_people: bool  # in the pictures that are kept


def divide(recording: Recording, *, hides_people: bool) -> list[Part]:
    """Cuts between files, or within one that can be read from its middle."""
    segments = recording.placement.segments
    total = sum(segment.video.seconds for segment in segments)
    wanted = min(max(total / PARTS.parts, PARTS.min_seconds), PARTS.max_seconds)
    wanted = total / max(1, round(total / wanted))
    cuts, lengths = [0.0], [0.0]
    place = 0.0
    for segment in segments:
        place = max(place, segment.start)
        while place < segment.end - CUT_MARGIN:
            if lengths[-1] > wanted - CUT_MARGIN:
                cuts.append(place - CUT_MARGIN)
                lengths.append(0)
            step = segment.end - place
            if segment.video.is_seekable:
                step = min(step, wanted - lengths[-1])
            place += step
            lengths[-1] += step
    return [
        Part(recording.between(start - PARTS.lead_in_seconds, end), start, seconds, hides_people)
        for start, end, seconds in zip(cuts, [*cuts[1:], math.inf], lengths, strict=True)
    ]


def _plain_fields(result: Result) -> dict[str, Any]:
    values = ((field.name, getattr(result, field.name)) for field in fields(result))
    return {name: value for name, value in values if isinstance(value, int | float | str | tuple)}


def _as_bytes(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


class PartWriter:
    """Packs a part's readings, and a few of its pictures, into an archive that holds no pickle."""

    def __init__(self, part: Part):
        self._part = part
        self._rows = io.BytesIO()
        self._arrays: dict[str, Array] = {}
        self._last_lead_in_frame = -1
        self._stretch = 0  # is known by its first frame
        self._stretch_ends = -math.inf
        self._densities = 0
        self._density_sum: DensityMap = np.zeros(0, np.float32)
        self._peaks: dict[str, tuple[float, Frame, DensityMap]] = {}  # zones' are the whole part's

    def write(self, frame: Frame, reading: Reading) -> None:
        result, time = reading.result, frame.time or 0
        if time < self._part.start:
            self._last_lead_in_frame = frame.index
            return
        if time >= self._stretch_ends or result.density.shape != self._density_sum.shape:
            self._end_stretch()
            self._stretch, self._stretch_ends = frame.index, time + PARTS.picture_seconds
            self._densities, self._density_sum = 0, np.zeros_like(result.density)
        if not result.problem:
            self._densities += 1
            self._density_sum += result.density
        zones = islice(reading.zones.items(), PICTURES.pictured_zones)
        for name, count in [(WHOLE_PICTURE, result.count), *((n, z.count) for n, z in zones)]:
            people = -1 if result.problem else count
            if name not in self._peaks or people > self._peaks[name][0]:
                self._peaks[name] = people, frame, result.density
        row = {
            "stretch": self._stretch,
            "has_flow": result.flow is not None,
            "result": _plain_fields(result),
            "zones": {name: asdict(zone) for name, zone in reading.zones.items()},
            "crossed": reading.crossed,
        }
        self._rows.write(json.dumps(row).encode() + b"\n")

    def _end_stretch(self) -> None:
        if peak := self._peaks.pop(WHOLE_PICTURE, None):
            self._keep(*peak[1:])
            mean = self._density_sum / max(1, self._densities)
            self._arrays[f"mean_{self._stretch}"] = mean.astype(np.float16)
            self._arrays[f"fullest_{self._stretch}"] = np.array(peak[1].index)

    def _keep(self, frame: Frame, density: DensityMap) -> None:
        shown, sizing = frame, PICTURE_SIZING
        if self._part.hides_people:
            shown, sizing = blurred(frame), THUMBNAILS
        picture = to_jpeg(shown.picture(sizing.fit(frame.size)), JPEG_QUALITY)
        self._arrays[f"picture_{frame.index}"] = _as_bytes(picture)
        self._arrays[f"density_{frame.index}"] = density.astype(np.float16)

    def pack(self, faults: str) -> bytes:
        """`faults` says what could not be read."""
        self._end_stretch()
        for _, frame, density in self._peaks.values():
            self._keep(frame, density)
        about = {"faults": faults, "last_lead_in_frame": self._last_lead_in_frame}
        archive = io.BytesIO()
        texts = {"about": json.dumps(about).encode(), "rows": self._rows.getvalue()}
        arrays: dict[str, Any] = self._arrays | {
            name: _as_bytes(text) for name, text in texts.items()
        }
        np.savez_compressed(archive, **arrays)
        return archive.getvalue()


def _picture(jpeg: bytes, size: Size) -> Picture:
    return resize(read_image(io.BytesIO(jpeg)), size)


class PartReader:
    """Unpacks what a `PartWriter` packed."""

    def __init__(self, path: Path):
        with np.load(path) as archive:
            self._arrays = dict(archive)
        about = json.loads(self._arrays["about"].tobytes())
        self.faults: str = about["faults"]
        self._last_lead_in_frame: int = about["last_lead_in_frame"]

    def readings(self, last_frame: int) -> Iterator[tuple[Frame, Reading]]:
        """Yields them without totals or alerts, numbered on from the part before's `last_frame`.

        A frame that was not kept has its stretch's fullest picture, and its mean density.
        """
        arrays = self._arrays
        density_named = cache(lambda name: arrays[name].astype(np.float32))
        jpeg_of = cache(lambda index: arrays[f"picture_{index}"].tobytes())
        for row in map(json.loads, io.BytesIO(arrays["rows"].tobytes())):
            plain: dict[str, Any] = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in row["result"].items()
            }
            pictured, density = plain["frame"], f"density_{plain['frame']}"
            if density not in arrays:
                pictured, density = (
                    int(arrays[f"fullest_{row['stretch']}"]),
                    f"mean_{row['stretch']}",
                )
            plain["frame"] += last_frame - self._last_lead_in_frame
            flow = NO_MOVEMENT if row["has_flow"] else None
            result = Result(**plain, file=None, density=density_named(density), flow=flow)
            picture = partial(_picture, jpeg_of(pictured))
            zones = {name: ZoneReading(**zone) for name, zone in row["zones"].items()}
            crossed = {name: Crossings(*each) for name, each in row["crossed"].items()}
            frame = Frame(result.size, picture, result.frame, result.time)
            yield frame, Reading(result, zones, crossed=crossed)
