"""The dependencies that FastAPI hands to routes: the service, and the camera in the path."""

from typing import Annotated

from fastapi import Depends, Request

from mopn.errors import NotFoundError
from mopn.server.cameras.camera import Camera
from mopn.server.service import Service


def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]


def _camera(name: str, service: TheService) -> Camera:
    if name not in service.cameras:
        raise NotFoundError(f"There is no camera {name!r}.")
    return service.cameras[name]


TheCamera = Annotated[Camera, Depends(_camera)]
