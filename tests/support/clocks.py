"""Moments at which clocks change in awkward ways."""

from datetime import datetime
from zoneinfo import ZoneInfo


def moment(text):
    return datetime.fromisoformat(text).timestamp()


# A zone, and the moment of a change of its clocks. The last two have only a midnight.
CHANGES = [
    (ZoneInfo(zone), moment(when))
    for zone, when in [
        ("Europe/Berlin", "2026-03-29T01:00Z"),
        ("Europe/Berlin", "2026-10-25T01:00Z"),
        ("America/Havana", "2026-03-08T05:00Z"),
        ("America/Havana", "2026-11-01T05:00Z"),
        ("America/Santiago", "2026-04-05T03:00Z"),
        ("America/St_Johns", "2026-11-01T04:30Z"),
        ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
        ("Australia/Lord_Howe", "2026-10-03T15:30Z"),
        ("Pacific/Chatham", "2026-04-04T14:00Z"),
        ("Pacific/Chatham", "2026-09-26T14:00Z"),
        ("Asia/Kathmandu", "2026-12-31T18:15Z"),
        ("UTC", "2026-03-15T00:00Z"),
    ]
]
