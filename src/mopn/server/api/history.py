"""The API's routes for the past: measurements, alerts and downloads."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta, timezone
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from mopn.errors import MopnError, NotFoundError
from mopn.server.api.common import TheCamera, TheService
from mopn.server.clock import unix_time
from mopn.server.site import slug
from mopn.server.storage.history import DAY
from mopn.server.storage.period import Period

CHART_ROWS = 4000
DOWNLOAD_ROWS = 90 * 24 * 60  # every minute that is kept
MAX_DAYS = 1830
MAX_ALERTS = 1000

router = APIRouter(prefix="/api", tags=["History"])
UnixTime = Annotated[float | None, Query(ge=0, le=2**36, description="Unix seconds")]


@dataclass
class TimeRange:
    """The period that a request asks for, in Unix times, and the time zone of its dates."""

    start: float
    end: float
    time_zone: timezone


def _time_range(
    start: UnixTime = None,
    end: UnixTime = None,
    utc_offset: Annotated[int, Query(gt=-1440, lt=1440, description="Minutes, for dates")] = 0,
) -> TimeRange:
    end = unix_time() if end is None else end
    start = max(0, end - DAY) if start is None else start
    if not 0 < end - start <= MAX_DAYS * DAY:
        raise MopnError(f"A period must end after it starts, and last at most {MAX_DAYS} days.")
    return TimeRange(start, end, timezone(timedelta(minutes=utc_offset)))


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
    return _download(period.csv(when.time_zone), "text/csv", f"{slug(camera.name)}.csv")


@router.get("/cameras/{name}/report.html", response_class=Response)
def report(service: TheService, camera: TheCamera, when: TheRange) -> Response:
    """A report that opens offline. 404 if nothing was counted."""
    period = Period(service.history, camera.name, when.start, when.end, DOWNLOAD_ROWS)
    page = period.report(when.time_zone)
    if page is None:
        raise NotFoundError("Nothing was counted in that period.")
    return _download([page], "text/html", f"{slug(camera.name)}.html")


@router.get("/alerts")
def alerts(service: TheService, when: TheRange, camera: str | None = None) -> list[dict[str, Any]]:
    """Newest first, at most 1,000. `ended` is null while one is on."""
    return service.history.alerts(camera, when.start, when.end, MAX_ALERTS)
