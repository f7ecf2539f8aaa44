"""Labelling frames, adapting, and choosing the model."""

from typing import Annotated

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

from mopn.arrays import as_points
from mopn.scene.schema import Point
from mopn.server.api.common import TheCamera, TheService
from mopn.server.cameras.models import Adapting

MAX_HEADS = 20_000  # in one frame

router = APIRouter(prefix="/api/cameras/{name}", tags=["Tuning"])
Heads = Annotated[list[Point], Field(max_length=MAX_HEADS)]


class LabelledFrame(BaseModel):
    """A frame's name, and its heads in the picture's pixels. They are guesses unless `saved`."""

    frame: str
    heads: Heads
    saved: bool


class ModelChoice(BaseModel):
    """A camera's models by name, the one in use, and how its last adaptation stands."""

    in_use: str
    models: list[str]
    adapting: Adapting


@router.get("/frames")
def frames(camera: TheCamera) -> list[LabelledFrame]:
    """The saved frames, then suggested ones with the model's guesses."""
    groups = ((True, camera.labelling.saved()), (False, camera.labelling.suggestions()))
    return [
        LabelledFrame(frame=frame, heads=heads.astype(float).round(1).tolist(), saved=saved)
        for saved, group in groups
        for frame, heads in group.items()
    ]


@router.get("/frames/{frame}", response_class=Response)
def frame_picture(camera: TheCamera, frame: str) -> Response:
    return Response(camera.labelling.picture(frame), media_type="image/jpeg")


@router.put("/frames/{frame}", status_code=204)
def save_frame(camera: TheCamera, frame: str, heads: Annotated[Heads, Body(embed=True)]) -> None:
    """Saves a frame's heads, and stores its picture on the disk."""
    camera.labelling.save(frame, as_points(heads))


@router.delete("/frames/{frame}", status_code=204)
def delete_frame(camera: TheCamera, frame: str) -> None:
    camera.labelling.delete(frame)


@router.get("/model")
def model(camera: TheCamera) -> ModelChoice:
    models = camera.models
    return ModelChoice(in_use=models.in_use, models=list(models.files()), adapting=models.adapting)


@router.put("/model")
def use_model(camera: TheCamera, in_use: Annotated[str, Body(embed=True)]) -> ModelChoice:
    """Switches to another of the camera's models, until it is switched again."""
    camera.models.use(in_use)
    return model(camera)


@router.post("/adapt", status_code=202)
def adapt(service: TheService, camera: TheCamera) -> ModelChoice:
    """Starts adapting the original model to every saved frame. Counting goes on."""
    camera.models.adapt(camera.labelling, service.site.adapt_minutes)
    return model(camera)
