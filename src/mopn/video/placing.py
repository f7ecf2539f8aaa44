"""Placing a camera's files in time, by their names or tags, or else end to end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from mopn.clock import YEARS, moments_at, time_zone
from mopn.errors import UsageError
from mopn.video.file_names import NamedTime, times_in_names
from mopn.video.video_file import VideoFile

APPLE_START_TAG = "com.apple.quicktime.creationdate"  # which exporting leaves as it is


@dataclass(frozen=True)
class PlacingSettings:
    """When the times of files are believed, and when one file follows straight on from another."""

    min_join_seconds: float = 0.25
    """However precise their times, files this near to each other join with no gap or overlap."""
    closing_seconds: float = 3
    """A file that was last written this near to its footage's end was written as it was filmed."""
    max_hidden_share: float = 0.5
    """Times that would hide more of the footage in overlaps are not when it was filmed."""
    max_foreign_share: float = 0.25
    """If files of another name or folder hide more of the footage, they are another camera's."""


PLACING = PlacingSettings()


class Segment(NamedTuple):
    """One file, at its place in a recording."""

    video: VideoFile
    start: float  # seconds into the recording

    @property
    def end(self) -> float:
        return self.start + self.video.seconds


@dataclass
class Placement:
    """Where a camera's files lie in time."""

    segments: list[Segment]  # in order of time
    start: float | None = None  # the moment of second 0
    source: str = ""  # of the start, in words
    doubts: list[str] = field(default_factory=list)  # sentences, on the times that were not used
    faults: list[str] = field(default_factory=list)  # why files were left out
    hint: str = ""  # a sentence, on what the unknown start may be


class _Timed(NamedTuple):
    video: VideoFile
    moment: float
    stated: NamedTime


def _modified(video: VideoFile) -> float:
    return video.path.stat().st_mtime


def _was_written_live(video: VideoFile, start: float) -> bool:
    """Whether writing the file took from `start` for as long as it plays."""
    is_long_enough = video.seconds > 2 * PLACING.closing_seconds
    return (
        is_long_enough and abs(start + video.seconds - _modified(video)) < PLACING.closing_seconds
    )


def _tagged_time(video: VideoFile, tag: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(video.tags.get(tag, ""))
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if time.year in YEARS else None


def _follow_on(videos: Sequence[VideoFile], times: Sequence[datetime]) -> bool:
    """Whether at least half of the files begin as the one before ends, as exports would not."""
    spans = sorted(zip(map(datetime.timestamp, times), (v.seconds for v in videos), strict=True))
    joins = sum(
        later > start and abs(start + seconds - later) <= 1
        for (start, seconds), (later, _) in pairwise(spans)
    )
    return joins >= max(1, (len(spans) - 1) / 2)


def _times_in_tags(videos: Sequence[VideoFile]) -> list[datetime]:
    """When each file began, if the tags of all of them can be believed, and otherwise nothing."""
    filmed = list(filter(None, (_tagged_time(video, APPLE_START_TAG) for video in videos)))
    if len(filmed) == len(videos):
        return filmed
    created = list(filter(None, (_tagged_time(video, "creation_time") for video in videos)))
    if len(created) < len(videos):
        return []
    live = sum(map(_was_written_live, videos, map(datetime.timestamp, created)))
    return created if 2 * live > len(videos) or _follow_on(videos, created) else []


def _hint_from_tag(video: VideoFile) -> str:
    if not (created := _tagged_time(video, "creation_time")):
        return ""
    return (
        f"The start is not known: the tag in {video.path.name} may be only the time of an export. "
        f"If filming began then, give --start {created.isoformat(timespec='seconds')}"
    )


def _tolerance(earlier: VideoFile, stated: NamedTime) -> float:
    """How far a file's stated time may be from the end of the one before, if it follows on."""
    precision = min(stated.precision, max(1, earlier.seconds / 2))
    return max(precision, PLACING.min_join_seconds) - 0.01  # a whole step is no rounding


def _in_order(
    named: Sequence[tuple[VideoFile, NamedTime]], zone: tzinfo | None, doubts: list[str]
) -> list[_Timed]:
    """Gives each file its moment. In a repeated hour, that is the one at which it fits best."""
    timed: list[_Timed] = []
    ambiguous = []
    for video, stated in named:
        own_zone = stated.time.tzinfo or zone or time_zone()
        moments = moments_at(stated.time, own_zone)
        if not moments:
            doubts.append(
                f"The time in {video.path.name} was skipped in {own_zone}, as the clocks went "
                "forward. If the recorder's did not, give its offset as --timezone."
            )
            moments = [stated.time.replace(tzinfo=own_zone).timestamp()]
        choices = [_Timed(video, moment, stated) for moment in moments]
        if len(choices) == 1:
            timed += choices
        else:
            ambiguous.append(choices)

    def fit(choice: _Timed) -> tuple[bool, bool, bool]:
        """Whether it ends as the file was written, has room, and has a neighbour there."""
        end = choice.moment + choice.video.seconds
        overlaps = [
            min(end, other.moment + other.video.seconds) - max(choice.moment, other.moment)
            for other in timed
        ]
        most = max(overlaps, default=-math.inf)
        is_free = most < choice.video.seconds / 2
        return abs(end - _modified(choice.video)) < 60, is_free, is_free and most > -60

    for first, second in sorted(ambiguous, key=lambda choices: _modified(choices[0].video)):
        first_fit, second_fit = fit(first), fit(second)
        if first_fit == second_fit:
            doubts.append(
                f"The time in {first.video.path.name} came twice, as the clocks went back, and is "
                "taken as the first."
            )
        timed.append(second if second_fit > first_fit else first)
    return sorted(timed, key=lambda each: each.moment)


def _is_next_piece(earlier: _Timed, later: _Timed) -> bool:
    """Whether two files are numbered pieces of one export, all of which have its time."""
    if (earlier.moment, earlier.stated.before) != (later.moment, later.stated.before):
        return False
    one, other = earlier.video.path, later.video.path
    is_numbered = later.stated.after[-1:].isdigit() and one.stem != other.stem
    return is_numbered and one.parent == other.parent


def _refuse_two_cameras(one: _Timed, other: _Timed) -> UsageError:
    return UsageError(
        f"{one.video.path} and {other.video.path} seem to be from two cameras or streams: "
        "give each a folder of its own"
    )


def _by_their_times(timed: Sequence[_Timed]) -> list[Segment] | None:
    """Places files from the first's moment. None if they overlap too much for that to be right."""
    channels = {each.stated.channel: each for each in timed if each.stated.channel}
    if len(channels) > 1:
        raise _refuse_two_cameras(*list(channels.values())[:2])
    segments = [Segment(timed[0].video, 0.0)]
    latest, end = timed[0], segments[0].end  # the file that reaches furthest
    footage = sum(each.video.seconds for each in timed)
    hidden = foreign = 0.0
    for earlier, each in pairwise(timed):
        start = each.moment - timed[0].moment
        if _is_next_piece(earlier, each) or abs(start - end) < _tolerance(
            latest.video, each.stated
        ):
            start = end
        segments.append(Segment(each.video, start))
        overlap = min(max(end - start, 0), each.video.seconds)
        if (each.moment, each.video.seconds) != (earlier.moment, earlier.video.seconds):  # a copy
            hidden += overlap
        if (each.stated.before, each.video.path.parent) != (
            latest.stated.before,
            latest.video.path.parent,
        ):
            foreign += overlap
            if foreign > PLACING.max_foreign_share * footage:
                raise _refuse_two_cameras(latest, each)
        if segments[-1].end > end:
            latest, end = each, segments[-1].end
    if hidden > PLACING.max_hidden_share * footage:
        return None
    return sorted(segments, key=lambda segment: segment.start)


def _end_to_end(videos: Sequence[VideoFile | None]) -> list[Segment]:
    """A file that cannot be read leaves a gap as long as the others usually are."""
    usual_seconds = median(video.seconds for video in videos if video)
    segments = []
    start = 0.0
    for video in videos:
        if video:
            segments.append(Segment(video, start))
        start += video.seconds if video else usual_seconds
    return segments


def place(files: Sequence[VideoFile | None], zone: tzinfo | None) -> Placement:
    """Places files that are in natural order. None stands for one that cannot be read.

    Names without an offset are on the clocks of `zone`, or else of this computer.
    """
    videos = [video for video in files if video]
    doubts: list[str] = []
    times, source = times_in_names([video.path for video in videos]), "name"
    if 2 * times.count(None) > len(times):
        times, source = [NamedTime(time, 1) for time in _times_in_tags(videos)], "tag"
    named = [(video, time) for video, time in zip(videos, times, strict=False) if time]
    if named and len(videos) == 1:  # without measuring it
        (only,) = _in_order(named, zone, doubts)
        return Placement([Segment(only.video, 0)], only.moment, f"the file's {source}", doubts)
    if named:
        timed = _in_order(named, zone, doubts)
        if segments := _by_their_times(timed):
            faults = [
                f"{video.path} has no time in its name, as the others have"
                for video, time in zip(videos, times, strict=True)
                if not time
            ]
            return Placement(segments, timed[0].moment, f"the files' {source}s", doubts, faults)
        doubts = [
            f"The times in the files' {source}s are too close together to be when filming began, "
            "so the files are joined end to end."
        ]
    if len(videos) < len(files):
        doubts.append(
            "A file that cannot be read is taken to be as long as the others usually are."
        )
    segments = _end_to_end(files) if len(files) > 1 else [Segment(videos[0], 0)]
    return Placement(segments, doubts=doubts, hint=_hint_from_tag(videos[0]))
