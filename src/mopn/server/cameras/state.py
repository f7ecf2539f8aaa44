"""What is true of a camera now. The API, the metrics and MQTT all tell this."""

from pydantic import BaseModel

from mopn.scene.readings import ZoneReading
from mopn.server.cameras.camera import Camera, Status


class LineState(BaseModel):
    entered: int | None
    left: int | None


class CameraState(BaseModel):
    name: str
    status: Status
    count: float | None = None
    time: float | None = None
    fps: float = 0
    size: tuple[int, int] | None = None
    zones: dict[str, ZoneReading] = {}
    lines: dict[str, LineState] = {}
    alerts: list[str] = []
    model: str
    problem: str | None


def state_of(camera: Camera) -> CameraState:
    latest, problem = camera.latest, camera.outage or camera.scene_problem
    status = "live" if latest else camera.status_without_picture
    state = CameraState(
        name=camera.name, status=status, model=camera.models.in_use, problem=problem
    )
    if latest:
        reading = latest.reading
        state.count, state.time, state.size = (
            round(reading.result.count, 3),
            latest.time,
            latest.frame.size,
        )
        state.fps, state.zones = round(camera.rate, 1), dict(reading.zones)
        for name, totals in reading.lines.items():
            entered, left = totals or (None, None)
            state.lines[name] = LineState(entered=entered, left=left)
        state.alerts = [event.subject for event in reading.alerts]
    return state
