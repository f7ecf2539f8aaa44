"""The scene file."""

from typing import Annotated

from pydantic import ValidationInfo, field_validator

from mopn.scene.entries import Alert, Entry, FloorPoints, Ignore, Line, Positive, Zone, up_to
from mopn.scene.toml_file import TomlFormat

Limited = up_to(200)


class SceneFile(Entry):
    size: tuple[Positive, Positive]
    zone: Annotated[tuple[Zone, ...], Limited] = ()
    ignore: Annotated[tuple[Ignore, ...], Limited] = ()
    line: Annotated[tuple[Line, ...], Limited] = ()
    floor: FloorPoints | None = None
    alert: Annotated[tuple[Alert, ...], Limited] = ()

    @field_validator("alert")
    @classmethod
    def _zones_in_any_letter_case(
        cls, alerts: tuple[Alert, ...], earlier: ValidationInfo
    ) -> tuple[Alert, ...]:
        names = {zone.name.casefold(): zone.name for zone in earlier.data.get("zone", ())}
        return tuple(
            alert.model_copy(update={"zone": names.get(alert.zone.casefold(), alert.zone)})
            if alert.zone
            else alert
            for alert in alerts
        )


SCENE = TomlFormat(
    SceneFile,
    tables={"zone": Zone, "ignore": Ignore, "line": Line, "floor": FloorPoints, "alert": Alert},
    shapes={
        "size": "[width, height]",
        "inside": "one point [x, y]",
        "points": "two points [[x, y], [x, y]]",
        **dict.fromkeys(("polygon", "image", "metres"), "points [[x, y], [x, y], ...]"),
        **{kind: f"tables headed [[{kind}]]" for kind in ("zone", "ignore", "line", "alert")},
        "floor": "one table headed [floor]",
    },
)
