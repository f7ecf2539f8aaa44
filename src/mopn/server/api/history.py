"""The API's routes for the past: measurements, alerts and downloads."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_offset
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from mopn.clock import DAY, time_zone
from mopn.drawing.options import REPORT_PRIVACY, Privacy
from mopn.drawing.privacy import PrivacyFilter
from mopn.errors import MopnError, NotFoundError
from mopn.server.api.common import TheCamera, TheService
from mopn.server.cameras.camera import Camera
from mopn.server.clock import unix_time
from mopn.server.site import slug
from mopn.server.storage.alerts import AlertRow
from mopn.server.storage.history import READ_ROWS
from mopn.server.storage.period import Period
from mopn.server.storage.report import HistoryReport
from mopn.sinks.report.pictures import Pictures, view_picture

CHART_ROWS = 4000
DOWNLOAD_ROWS = 90 * 24 * 60  # every minute that is kept
MAX_DAYS = 1830
LAST_UNIX_TIME = 2**36

router = APIRouter(prefix="/api", tags=["History"])
Moment = Annotated[
    float | datetime | None,
    Query(description="Unix seconds, or ISO 8601, which without an offset is local time"),
]


@dataclass
class TimeRange:
    """The period that a request asks for, in Unix times, and the time zone of its dates."""

    start: float
    end: float
    zone: tzinfo


def _unix_time_of(moment: float | datetime, zone: tzinfo) -> float:
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    return moment


def _time_range(
    service: TheService,
    start: Moment = None,
    end: Moment = None,
    timezone: Annotated[
        str | None, Query(description="Such as Europe/Berlin. Left out, the site's, or else UTC")
    ] = None,
    utc_offset: Annotated[
        int | None, Query(gt=-1440, lt=1440, description="Minutes, in place of a timezone")
    ] = None,
) -> TimeRange:
    zone: tzinfo = UTC
    if timezone is None and utc_offset is not None:
        zone = fixed_offset(timedelta(minutes=utc_offset))
    elif name := timezone or service.site.timezone:
        zone = time_zone(name)
    last = unix_time() if end is None else _unix_time_of(end, zone)
    first = max(0, last - DAY) if start is None else _unix_time_of(start, zone)
    if not 0 < last - first <= MAX_DAYS * DAY:
        raise MopnError(f"A period must end after it starts, and last at most {MAX_DAYS} days.")
    if first < 0 or last > LAST_UNIX_TIME:
        raise MopnError(f"A period's Unix times must be from 0 to {LAST_UNIX_TIME}.")
    return TimeRange(first, last, zone)


TheRange = Annotated[TimeRange, Depends(_time_range)]


class Series(BaseModel):
    """Slots of `seconds` that begin at `times`, and each column's name and values."""

    seconds: int
    times: list[int]
    columns: list[tuple[str, list[float | None]]]
    zones: list[str]


def _as_json(period: Period) -> Iterator[str]:
    """Yields the text of a `Series`, a column at a time."""
    yield f'{{"seconds":{period.seconds},"times":{_compact(list(period.times))},"columns":['
    for number, column in enumerate(period.columns()):
        yield ("," if number else "") + _compact(column)
    yield f'],"zones":{_compact(period.zones)}}}'


def _alerts_as_json(rows: Iterator[AlertRow]) -> Iterator[str]:
    """Yields the text of a list, many rows at a time, since each piece costs a thread's turn."""
    separator = ""
    yield "["
    while page := list(islice(rows, READ_ROWS)):
        yield separator + ",".join(_compact(row._asdict()) for row in page)
        separator = ","
    yield "]"


def _pictures(camera: Camera, chosen: Privacy | None) -> Pictures:
    """Shows where the zones and lines are, if the camera is live."""
    latest = camera.latest
    if not latest:
        return Pictures()
    frame = latest.frame  # which has the chosen privacy already
    if chosen is None:
        frame = PrivacyFilter(REPORT_PRIVACY).apply(frame, latest.reading.result)
    return Pictures(chosen or REPORT_PRIVACY, view=view_picture(frame, latest.drawing))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _download(pieces: Iterable[str], media_type: str, file: str) -> Response:
    return StreamingResponse(
        pieces,
        media_type=media_type,
        headers={"Content-Disposition": f'attachment; filename="{file}"'},
    )


@router.get("/cameras/{name}/history", response_model=Series)
def history(service: TheService, camera: TheCamera, when: TheRange) -> Response:
    """Each stored measure's mean or sum in each slot; null is an outage. The default is a day."""
    period = Period(service.history, camera.name, when.start, when.end, CHART_ROWS)
    return StreamingResponse(_as_json(period), media_type="application/json")


@router.get("/cameras/{name}/history.csv", response_class=Response)
def history_csv(service: TheService, camera: TheCamera, when: TheRange) -> Response:
    """The same columns, at the finest resolution that is kept."""
    period = Period(service.history, camera.name, when.start, when.end, DOWNLOAD_ROWS)
    return _download(period.csv(when.zone), "text/csv", f"{slug(camera.name)}.csv")


@router.get("/cameras/{name}/report.html", response_class=Response)
def report(service: TheService, camera: TheCamera, when: TheRange) -> Response:
    """A report that opens offline. 404 if nothing was counted."""
    period = Period(service.history, camera.name, when.start, when.end, DOWNLOAD_ROWS)
    scene = camera.drawing.geometry if camera.drawing else None
    page = HistoryReport(period, when.zone, scene).render(_pictures(camera, service.site.privacy))
    if page is None:
        raise NotFoundError("Nothing was counted in that period.")
    return _download([page], "text/html", f"{slug(camera.name)}.html")


@router.get("/alerts", response_model=list[dict[str, Any]])
def alerts(
    service: TheService,
    when: TheRange,
    camera: str | None = None,
    limit: Annotated[int | None, Query(ge=1, le=2**31, description="Left out, all")] = None,
) -> Response:
    """Those that were on in the period, newest first. `ended` is null while one is on."""
    rows = islice(service.history.alert_rows(camera, when.start, when.end), limit)
    return StreamingResponse(_alerts_as_json(rows), media_type="application/json")
