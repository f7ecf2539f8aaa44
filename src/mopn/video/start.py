"""When footage began, and how that is known."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from mopn.clock import RecordingClock, parse_start, time_zone
from mopn.errors import UsageError
from mopn.video.memory import Frames
from mopn.video.placing import Placement, place
from mopn.video.recording import Recording
from mopn.video.source import Source
from mopn.video.video_file import VideoFile


class Start(NamedTuple):
    """A source's clock, if it has one, and what a user should hear of it."""

    clock: RecordingClock | None = None
    known_from: str = ""
    remarks: Sequence[str] = ()  # sentences

    def __str__(self) -> str:
        if self.clock is None:
            return ""
        moment = self.clock.at(0).isoformat(timespec="seconds")
        return f"The start is {moment} ({self.clock.zone}), from {self.known_from}."


def _breaks_in_words(recording: Recording) -> list[str]:
    lengths = [next_start - end for end, next_start in recording.breaks]
    gaps = [length for length in lengths if length > 0]
    overlaps = [-length for length in lengths if length < 0]
    return [
        f"{kind}: {len(each):,}, of {sum(each):,.1f} s in all."
        for kind, each in [("Gaps between files", gaps), ("Overlaps, counted once", overlaps)]
        if each
    ]


def find_start(source: Source, given: str | datetime | None, zone: tzinfo | None) -> Start:
    """The start that was given, or else the one in the source's names or tags.

    Without a `zone`, local time is this computer's.
    """
    placement, remarks = Placement([]), []
    if isinstance(source, Recording):
        placement, remarks = source.placement, _breaks_in_words(source)
        remarks += placement.doubts
    elif isinstance(source, VideoFile) and given is None:
        placement = place([source], zone)
        remarks += placement.doubts
    if given is not None:
        if not (source.has_times if isinstance(source, Frames) else source.rate):
            raise UsageError("images have no times to run on from a start: give their frame rate")
        zone = zone or time_zone()
        return Start(RecordingClock(parse_start(str(given), zone), zone), "--start", remarks)
    if placement.start is None:
        return Start(remarks=[*remarks, *filter(None, [placement.hint])])
    return Start(RecordingClock(placement.start, zone or time_zone()), placement.source, remarks)
