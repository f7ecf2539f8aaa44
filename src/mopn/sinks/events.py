"""Writes alerts as JSON Lines, and in words."""

import json
from dataclasses import asdict
from pathlib import Path

from mopn.clock import RecordingClock
from mopn.files import GrowingFile
from mopn.scene.readings import Event


def clock(time: float | None, frame: int) -> str:
    """Write a time into the footage as H:MM:SS.S, or name the frame if it has no time."""
    if time is None:
        return f"frame {frame}"
    minutes, seconds = divmod(round(time, 1), 60)
    return f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:04.1f}"


def moment_in_words(time: float | None, frame: int, local: RecordingClock | None) -> str:
    """Write the local time if it is known, and else the time into the footage."""
    if local and time is not None:
        return f"{local.at(time):%Y-%m-%d %H:%M:%S}"
    return clock(time, frame)


def in_words(event: Event, local: RecordingClock | None = None) -> str:
    moment = moment_in_words(event.time, event.frame, local)
    return f"Alert {event.happened} at {moment}: {event.subject}, peak {event.peak:.2f}."


def as_fields(event: Event) -> dict[str, object]:
    """Return the fields of an event's JSON."""
    return {
        name: round(value, 3) if isinstance(value, float) else value
        for name, value in asdict(event).items()
    }


class EventLog:
    """Writes a line of JSON for each start and end of an alert."""

    def __init__(self, path: Path, local: RecordingClock | None):
        self._local = local
        self._file = GrowingFile(path)

    def announce(self, event: Event) -> None:
        fields = as_fields(event)
        if self._local and event.time is not None and event.since is not None:
            fields["clock"] = self._local.iso(event.time)
            fields["since_clock"] = self._local.iso(event.since)
        self._file.add(json.dumps(fields) + "\n")

    def close(self) -> None:
        self._file.close()
