"""The past: counts, alerts and downloads."""

import time
from dataclasses import dataclass
from datetime import timedelta, timezone
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from mopn.errors import MopnError, NotFoundError
from mopn.server.api.common import TheCamera, TheService
from mopn.server.site import slug
from mopn.server.storage.history import DAY
from mopn.server.storage.period import Period

CHART_ROWS, DOWNLOAD_ROWS = 4000, 90 * 24 * 60  # every minute that is kept
LONGEST_DAYS, MOST_ALERTS = 1830, 1000

router = APIRouter(prefix="/api", tags=["History"])
UnixTime = Annotated[float | None, Query(ge=0, le=2**36, description="Unix seconds")]


@dataclass
class When:
    start: float
    end: float
    zone: timezone


def _when(
    start: UnixTime = None,
    end: UnixTime = None,
    utc_offset: Annotated[int, Query(gt=-1440, lt=1440, description="Minutes, for dates")] = 0,
) -> When:
    end = time.time() if end is None else end
    start = max(0, end - DAY) if start is None else start
    if not 0 < end - start <= LONGEST_DAYS * DAY:
        raise MopnError(f"A period must end after it starts, and last at most {LONGEST_DAYS} days.")
    return When(start, end, timezone(timedelta(minutes=utc_offset)))


Asked = Annotated[When, Depends(_when)]


class Series(BaseModel):
    seconds: int
    times: list[int]
    columns: list[tuple[str, list[float | None]]]
    zones: list[str]


def _download(text: str, kind: str, file: str) -> Response:
    return Response(
        text, media_type=kind, headers={"Content-Disposition": f'attachment; filename="{file}"'}
    )


@router.get("/cameras/{name}/history")
def history(service: TheService, camera: TheCamera, when: Asked) -> Series:
    """The last day, unless told. Mean people, and crossings, in each slot; null is an outage."""
    period = Period(service.history, camera.name, when.start, when.end, CHART_ROWS)
    return Series(
        seconds=period.seconds,
        times=period.times.tolist(),
        columns=period.columns(),
        zones=period.zones,
    )


@router.get("/cameras/{name}/history.csv", response_class=Response)
def history_csv(service: TheService, camera: TheCamera, when: Asked) -> Response:
    period = Period(service.history, camera.name, when.start, when.end, DOWNLOAD_ROWS)
    return _download(period.csv(when.zone), "text/csv", f"{slug(camera.name)}.csv")


@router.get("/cameras/{name}/report.html", response_class=Response)
def report(service: TheService, camera: TheCamera, when: Asked) -> Response:
    period = Period(service.history, camera.name, when.start, when.end, DOWNLOAD_ROWS)
    if (page := period.report(when.zone)) is None:
        raise NotFoundError("Nothing was counted in that period.")
    return _download(page, "text/html", f"{slug(camera.name)}.html")


@router.get("/alerts")
def alerts(service: TheService, when: Asked, camera: str | None = None) -> list[dict[str, Any]]:
    """Newest first, at most 1,000. `ended` is null while one is on."""
    return service.history.alerts(camera, when.start, when.end, MOST_ALERTS)
