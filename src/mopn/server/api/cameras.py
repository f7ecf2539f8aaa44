"""The API's routes for cameras as they are now, and for their scenes."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel

from mopn.drawing.overlay import draw_overlay, even_size
from mopn.server.api.common import TheCamera, TheService
from mopn.server.cameras.state import CameraState, state_of
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

JPEG_QUALITY = 80

router = APIRouter(prefix="/api/cameras", tags=["Cameras"])


class StoredScene(BaseModel):
    """A scene file as JSON, or null if there is none, and a token that changes with the file."""

    scene: dict[str, Any] | None
    version: str


@router.get("")
def cameras(service: TheService) -> list[CameraState]:
    """`count` and `time` (Unix seconds) are null unless the camera is live."""
    return service.states()


@router.get("/{name}")
def camera(camera: TheCamera) -> CameraState:
    return state_of(camera)


@router.get("/{name}/picture.jpg", response_class=Response)
def picture(
    camera: TheCamera, overlay: bool = True, width: Annotated[int, Query(ge=64, le=1920)] = 960
) -> Response:
    """The last counted frame. 503 unless the camera is live."""
    latest = camera.latest
    if not latest:
        raise HTTPException(503, "The camera is not live.")
    frame = latest.frame
    aspect = min(frame.size[1] / frame.size[0], 1)  # an upright one gets a square's area
    size = even_size(frame.size, Sizing.of(width**2 * aspect))
    drawn = (
        draw_overlay(frame, latest.reading, size, latest.drawing)
        if overlay
        else frame.picture(size)
    )
    return Response(to_jpeg(drawn, JPEG_QUALITY), media_type="image/jpeg")


@router.get("/{name}/scene")
def scene(camera: TheCamera) -> StoredScene:
    """The scene file as JSON."""
    version = camera.scenes.version()
    return StoredScene(scene=camera.scenes.content(), version=version)


@router.put("/{name}/scene")
def save_scene(camera: TheCamera, edited: StoredScene) -> StoredScene:
    """Give the `version` that you read. 409 if the file has changed since."""
    camera.scenes.save(edited.scene or {}, edited.version)
    return scene(camera)
