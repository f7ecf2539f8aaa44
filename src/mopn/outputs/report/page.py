"""Writing a record as a page that needs nothing but itself."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import jinja2
import numpy as np
from PIL import Image
from plotly.offline import get_plotlyjs

from mopn.arrays import Picture
from mopn.files import write_text
from mopn.model.preprocessing import Sizing
from mopn.outputs.events import clock
from mopn.outputs.heat import HOTTEST, SQUARES, draw_heat, legend
from mopn.outputs.overlay import even_size, overlaid
from mopn.outputs.report.record import Peak, Record
from mopn.scene.readings import Event, Reading
from mopn.video.frame import Frame

if TYPE_CHECKING:
    from mopn.outputs.scene_drawing import SceneDrawing

PICTURES = Sizing.of(800 * 500)
FAINTEST = 0.02  # people a square at the top of the scale, so that an empty scene stays dark
CHARTED_ZONES = 60


def _address(picture: Picture) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _heat(record: Record) -> dict[str, Any]:
    """Walkers leave a faint mean, so this map has its own scale, which its legend states."""
    size, mean = (
        even_size(record.first.size, PICTURES),
        (record.heat / record.frames).astype(np.float32),
    )
    hottest = max(FAINTEST, float(cv2.blur(mean, (3, 3)).max()) * mean.size / SQUARES)
    grey = cv2.cvtColor(
        cv2.cvtColor(record.first.picture(size), cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
    )
    picture = draw_heat(grey, mean * (HOTTEST / hottest), size[0] * size[1] / SQUARES)
    return {"picture": _address(picture), "legend": _address(legend((256, 8))), "hottest": hottest}


def _counts(record: Record) -> dict[str, Any]:
    numbers, spans = list(record.counts.spans), list(record.counts.spans.values())
    means = np.array([span.total / span.frames for span in spans]).T.round(2)
    totals = np.sum([span.total for span in spans], axis=0)
    highs = np.array([span.high for span in spans])
    chart = {
        "timed": record.first.time is not None,
        "x": [round(number * record.counts.width, 2) for number in numbers],
        "total": means[0].tolist(),
        "low": [round(float(span.low[0]), 2) for span in spans],
        "high": highs[:, 0].round(2).tolist(),
        "zones": list(zip(record.zones[:CHARTED_ZONES], means[1:].tolist(), strict=False)),
        "alerts": [
            (each.since, each.time) for each in record.alerts[:100] if each.time is not None
        ],
    }
    return {"chart": chart, "means": totals / record.frames, "highs": highs.max(axis=0)}


class Report:
    """The file is written when the run ends, however it ends."""

    def __init__(
        self, path: Path, title: str, first: tuple[Frame, Reading], scene: "SceneDrawing | None"
    ):
        self._path, self._title, self._scene = path, title, scene
        self._record = Record(*first)
        self.incomplete = ""  # why, if the run did not reach the source's end

    def write(self, frame: Frame, reading: Reading) -> None:
        self._record.add(frame, reading)

    def announce(self, event: Event) -> None:
        self._record.announce(event)

    def _pictured(self, name: str, peak: Peak) -> tuple[str, Peak, str]:
        size = even_size(peak.frame.size, PICTURES)
        return name, peak, _address(overlaid(peak.frame, peak.reading, size, self._scene))

    def close(self) -> None:
        if not (record := self._record).frames:
            return
        peaks = [*(("Whole picture", peak) for peak in record.peaks), *record.zone_peaks.items()]
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("mopn.outputs.report", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
        )
        width = record.flows.width
        page = templates.get_template("page.html").render(
            title=self._title,
            incomplete=self.incomplete,
            record=record,
            clock=clock,
            heat=_heat(record),
            peaks=[self._pictured(*each) for each in peaks],
            flows=[
                (number * width, span.total.tolist()) for number, span in record.flows.spans.items()
            ],
            plotly=get_plotlyjs(),
            **_counts(record),
        )
        write_text(self._path, page.encode(errors="backslashreplace").decode())
