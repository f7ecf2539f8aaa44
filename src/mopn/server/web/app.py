"""The web application: the API, the pages, and the guard before them."""

import mimetypes
import time
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp

from mopn.errors import ConflictError, MopnError, NotFoundError
from mopn.server.api import cameras, history, tuning
from mopn.server.api.common import TheCamera, TheService
from mopn.server.integrations.prometheus import exposition
from mopn.server.service import Service
from mopn.server.web.guard import Guard

MAX_UNSAVED_SECONDS = 15  # without a write of the history, after which the service is failing
HERE = Path(__file__).parent
ERROR_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409}
# Windows's registry may say otherwise, and a browser then refuses the file.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}

templates = Jinja2Templates(HERE / "pages")
pages = APIRouter(include_in_schema=False)
monitoring = APIRouter(tags=["Monitoring"])


@pages.get("/")
def overview(request: Request) -> Response:
    return templates.TemplateResponse(request, "overview.html")


@pages.get("/alerts")
def alerts(request: Request) -> Response:
    return templates.TemplateResponse(request, "alerts.html")


@pages.get("/cameras/{name}/{page}")
def camera_page(request: Request, camera: TheCamera, page: str) -> Response:
    if page not in ("live", "scene", "tune"):
        raise NotFoundError(f"There is no page {page!r}.")
    return templates.TemplateResponse(
        request, f"{page}.html", {"camera": camera.name, "page": page}
    )


@pages.get("/static/plotly.js")
def plotly() -> Response:
    return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))


@monitoring.get("/metrics", response_class=Response)
def metrics(service: TheService) -> Response:
    """Every camera's readings, in Prometheus's text format."""
    return Response(
        exposition(service.states(), service.history.totals_at_start),
        media_type=CONTENT_TYPE_LATEST,
    )


@monitoring.get("/healthz")
def health(service: TheService) -> Response:
    """503 while the history cannot be written. An offline camera is not the service's fault."""
    working = time.monotonic() - service.history.flushed < MAX_UNSAVED_SECONDS
    return JSONResponse({"status": "ok" if working else "failing"}, 200 if working else 503)


def _error_response(_request: Request, error: Exception) -> Response:
    """Answers a failed request with a fitting status, and one line that a page can show."""
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"detail": f"The server's disk refused: {error.strerror}."}, 500)
    return JSONResponse({"detail": str(error)}, ERROR_STATUSES.get(type(error), 422))


def build_app(service: Service, password: str | None) -> ASGIApp:
    """Puts the routes, static files and error handlers together, behind the guard."""
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPIOffline(
        title="mopn", version=version("mopn"), redoc_url=None, telemetry={"auto_configure": False}
    )
    app.state.service = service
    for router in (cameras.router, history.router, tuning.router, monitoring, pages):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=HERE / "static"))
    for kind in (MopnError, RequestValidationError, OSError):
        app.add_exception_handler(kind, _error_response)
    return Guard(app, password, service.site.hosts)
