"""The web application, in this process."""

import asyncio
import mimetypes
import re
import time
import tracemalloc

import numpy as np
import pytest
from scenes import result_of
from starlette.testclient import TestClient

from mopn.clock import DAY
from mopn.scene.readings import Crossings, Reading, ZoneReading
from mopn.server.service import Service
from mopn.server.site import SITE
from mopn.server.web.app import build_app


@pytest.fixture
def service(fake_engines, marked_clip, tmp_path):
    """Its camera is not started, and its scene file is misspelt."""
    camera = {"name": "hall", "source": str(marked_clip), "scene": "misspelt.toml"}
    service = Service(SITE.check({"camera": [camera]}, "site"), tmp_path, tmp_path / "data")
    yield service
    service.history.close()


def client_of(service):
    return TestClient(build_app(service, None), base_url="http://127.0.0.1")


def test_a_misspelt_scene_in_a_site_file_is_its_cameras_problem(service):
    problem = client_of(service).get("/api/cameras/hall").json()["problem"]
    assert "misspelt.toml: No such file" in problem


def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(service):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)  # as reading Windows's registry does
    client = client_of(service)
    pages = client.get("/cameras/hall/live").text + client.get("/docs").text
    files = re.findall(r'"(/static[^"]*\.(js|css))"', pages)
    assert len(files) == 6
    for path, suffix in files:
        media_type = client.get(path).headers["Content-Type"].partition(";")[0]
        assert media_type == {"js": "text/javascript", "css": "text/css"}[suffix]


async def bytes_sent(app, path, query):
    """Makes a request, and keeps none of the answer, as a test client would."""
    sizes = []

    async def send(message):
        assert message.get("status", 200) == 200
        sizes.append(len(message.get("body", b"")))

    headers = [(b"host", b"127.0.0.1")]
    scope = {"type": "http", "method": "GET", "path": path, "headers": headers}
    await app(scope | {"query_string": query.encode()}, asyncio.Event().wait, send)
    return sum(sizes)


@pytest.mark.parametrize(
    ("file", "days", "least_megabytes", "most_in_memory"),
    [("history.csv", 89, 35, 10), ("history", 1800, 54, 10), ("report.html", 20, 0.3, 20)],
)
def test_a_long_period_of_a_large_scene_needs_little_memory(
    service, file, days, least_megabytes, most_in_memory
):
    zones = {f"zone {n}": ZoneReading(n, None, None, None) for n in range(100)}
    lines = {f"line {n}": Crossings(1, 0) for n in range(50)}
    reading, now = Reading(result_of(np.array([9])), zones, lines, crossed=lines), time.time()
    for minute in range(1, 6):
        service.history.add("hall", now - 60 * minute, reading)
    service.history.flush()
    app, query = build_app(service, None), f"start={now - days * DAY}"
    client_of(service).get("/api/cameras/hall/history")  # so that imports are not measured
    tracemalloc.start()
    try:
        sent = asyncio.run(bytes_sent(app, f"/api/cameras/hall/{file}", query))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sent > least_megabytes * 1e6
    assert peak < most_in_memory * 1e6
