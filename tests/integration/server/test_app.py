"""The web application, in this process."""

import mimetypes
import re

import pytest
from starlette.testclient import TestClient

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
