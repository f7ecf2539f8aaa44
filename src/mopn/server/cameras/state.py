"""What is true of a camera now. The API, Prometheus and MQTT all tell this."""

from pydantic import BaseModel, Field

from mopn.scene.measures import COUNT, Measure, Measurement, Rollup, measure_of
from mopn.scene.readings import Crossings, ZoneReading
from mopn.server.cameras.camera import Camera, Status


class LineState(BaseModel):
    """A line's totals of all time. Null while frames are too far apart to follow anyone."""

    entered: int | None
    left: int | None


class MeasurementState(BaseModel):
    """One number. `name` is its zone's or its line's, and empty for the whole picture."""

    kind: str
    name: str
    value: int | float | None  # whole numbers stay whole
    unit: str
    rollup: Rollup

    @property
    def measure(self) -> Measure:
        return measure_of(self.kind)


class CameraState(BaseModel):
    """A camera's status and, while it is live, the numbers of its last counted frame."""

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
    measurements: list[MeasurementState] = []
    # For MQTT alone. While a problem has the scene switched off: its numbers, without values.
    suspended: list[MeasurementState] | None = Field(default=None, exclude=True)


def _line_state(totals: Crossings | None) -> LineState:
    entered, left = totals or (None, None)
    return LineState(entered=entered, left=left)


def _measurement_state(measurement: Measurement, camera: Camera) -> MeasurementState:
    value = measurement.value
    if value is not None and measurement.rollup == "sum":
        value = camera.total(measurement.series)
    elif value is not None and measurement.measure is COUNT:
        value = round(value, COUNT.decimals)
    return MeasurementState(
        kind=measurement.kind,
        name=measurement.name,
        value=value,
        unit=measurement.unit,
        rollup=measurement.rollup,
    )


def state_of(camera: Camera) -> CameraState:
    """Takes a snapshot of a camera."""
    latest = camera.latest
    state = CameraState(
        name=camera.name,
        status="live" if latest else camera.status_without_picture,
        model=camera.models.in_use,
        problem=camera.outage or camera.scene_problem,
    )
    if latest:
        reading = latest.reading
        state.count = round(reading.result.count, COUNT.decimals)
        state.time = latest.time
        state.fps = round(camera.rate, 1)
        state.size = latest.frame.size
        state.zones = dict(reading.zones)
        state.lines = {name: _line_state(totals) for name, totals in reading.lines.items()}
        state.alerts = [event.subject for event in reading.alerts]
        state.measurements = [_measurement_state(each, camera) for each in reading.measurements()]
        if latest.suspended is not None:
            state.suspended = [_measurement_state(each, camera) for each in latest.suspended]
    return state
