"""Declares every number that mopn reports about a frame.

To add one, append a `Measure` to `MEASURES`. The CSV, the history, the API, MQTT, Prometheus and
the report all follow from that list.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from mopn.scene.readings import Crossings, Reading

Scope = Literal["picture", "zone", "line"]
Rollup = Literal["mean", "sum", "none"]
# Takes a reading and the name of a zone or a line. None means that it could not be measured.
Getter = Callable[["Reading", str], float | None]

WHOLE_PICTURE = ""  # stands where a zone's or a line's name would


@dataclass(frozen=True)
class Metric:
    """How Prometheus shows a measure. Measures may share a metric, if their `labels` differ."""

    name: str  # after "mopn_"
    help: str
    labels: Mapping[str, str] = field(default_factory=dict)  # besides the camera, zone and line


@dataclass(frozen=True, eq=False, kw_only=True)
class Measure:
    """One kind of number, and how each output names and treats it.

    Users depend on its kind, column, topic and metric, so none may change once it is released.
    """

    kind: str
    """Its name in the history's database and in the API."""
    scope: Scope
    """Whether it has one value for the whole picture, for each zone, or for each line."""
    value: Getter
    unit: str
    column: str
    """Its heading in a CSV. `{}` stands for the name of the zone or the line."""
    label: str
    """Its name for people, in Home Assistant and the report. `{}` is as in `column`."""
    decimals: int = 3
    """In the CSV and the report."""
    rollup: Rollup = "mean"
    """How frames combine over time. For "sum", `value` is a running total of `added`."""
    added: Getter | None = None
    """What one frame added to the running total."""
    stored: bool = True
    """Whether the history, its downloads and the report have it."""
    published: bool = True
    """Whether MQTT and Prometheus have it."""
    topic: str | None = None
    """How its MQTT topic begins, if not with `kind`."""
    metric: Metric | None = None
    """Left out, `mopn_KIND`, `mopn_zone_KIND` or `mopn_line_KIND`."""
    needs_floor: bool = False
    """Whether only a scene with a floor has it."""
    floor_unit: str | None = None
    """Its unit in a scene with a floor, if that is another."""
    paired: bool = False
    """Whether each of its columns stands next to that of the measure before, for the same name."""

    def __post_init__(self) -> None:
        if (self.rollup == "sum") != (self.added is not None):
            raise ValueError(f"{self.kind}: `added` and the rollup 'sum' go together")
        if self.stored and (self.rollup == "none" or self.floor_unit):
            raise ValueError(f"{self.kind}: to be stored, it needs a rollup and a single unit")

    def unit_in(self, has_floor: bool) -> str:
        """Its unit in a scene with a floor, or without one."""
        return self.floor_unit if self.floor_unit and has_floor else self.unit

    def take(self, reading: "Reading", name: str) -> "Measurement":
        """Measure one zone or line of a reading, or its whole picture."""
        return Measurement(
            measure=self,
            name=name,
            value=self.value(reading, name),
            unit=self.unit_in(reading.has_floor),
            added=self.added(reading, name) if self.added else None,
        )


class Series(NamedTuple):
    """A measure of one zone, one line or the whole picture: a column of a CSV."""

    measure: Measure
    name: str

    @property
    def column(self) -> str:
        return self.measure.column.format(self.name)

    @property
    def label(self) -> str:
        return self.measure.label.format(self.name)


@dataclass(frozen=True, slots=True)
class Measurement:
    """One number of one frame."""

    measure: Measure
    name: str
    """The zone's or the line's. Empty for the whole picture."""
    value: float | None
    """None where it could not be measured."""
    unit: str
    added: float | None
    """For a running total: what this frame added to it."""

    def __repr__(self) -> str:
        return f"<Measurement {self.series.column}: {self.value} {self.unit}>"

    @property
    def kind(self) -> str:
        return self.measure.kind

    @property
    def rollup(self) -> Rollup:
        return self.measure.rollup

    @property
    def series(self) -> Series:
        return Series(self.measure, self.name)

    @property
    def sample(self) -> float | None:
        """What this frame gives to a mean or a sum over time. None if nothing is stored of it."""
        if not self.measure.stored:
            return None
        return self.added if self.rollup == "sum" else self.value


def _entered(crossings: "Crossings | None") -> int | None:
    return None if crossings is None else crossings.entered


def _left(crossings: "Crossings | None") -> int | None:
    return None if crossings is None else crossings.left


COUNT = Measure(
    kind="count",
    scope="picture",
    value=lambda reading, _: reading.result.count,
    unit="people",
    column="count",
    label="People",
    metric=Metric("people", "In the whole picture"),
)
ZONE_COUNT = Measure(
    kind="zone",
    scope="zone",
    value=lambda reading, zone: reading.zones[zone].count,
    unit="people",
    column="{}",
    label="{}",
    metric=Metric("zone_people", "In a zone"),
)
ZONE_PER_M2 = Measure(
    kind="per_m2",
    scope="zone",
    value=lambda reading, zone: reading.zones[zone].per_m2,
    unit="people/m²",
    column="{}_per_m2",
    label="{} density",
    decimals=4,
    stored=False,
    topic="density",
    metric=Metric("zone_people_per_m2", "On a zone's floor"),
    needs_floor=True,
    paired=True,
)
LINE_IN = Measure(
    kind="in",
    scope="line",
    value=lambda reading, line: _entered(reading.lines[line]),
    unit="people",
    column="{}_in",
    label="{} in",
    decimals=0,
    rollup="sum",
    added=lambda reading, line: _entered(reading.crossed.get(line)),
    metric=Metric("crossings", "Across a line", {"direction": "in"}),
)
LINE_OUT = Measure(
    kind="out",
    scope="line",
    value=lambda reading, line: _left(reading.lines[line]),
    unit="people",
    column="{}_out",
    label="{} out",
    decimals=0,
    rollup="sum",
    added=lambda reading, line: _left(reading.crossed.get(line)),
    metric=Metric("crossings", "Across a line", {"direction": "out"}),
    paired=True,
)
ZONE_SPEED = Measure(
    kind="speed",
    scope="zone",
    value=lambda reading, zone: reading.zones[zone].speed,
    unit="px/s",
    floor_unit="m/s",
    column="{}_speed",
    label="{} speed",
    decimals=2,
    stored=False,
    published=False,
)
ZONE_DIRECTION = Measure(
    kind="direction",
    scope="zone",
    value=lambda reading, zone: reading.zones[zone].direction,
    unit="°",
    column="{}_direction",
    label="{} direction",
    decimals=0,
    rollup="none",  # the mean of 350° and 10° is not 180°
    stored=False,
    published=False,
    paired=True,
)

# No zone or line may be named as one of their columns. This never grows, or a stored scene could
# stop working: where a later column meets such a name, `csv_text.distinct` renames the column.
RESERVED = (COUNT, ZONE_COUNT, ZONE_PER_M2, LINE_IN, LINE_OUT, ZONE_SPEED, ZONE_DIRECTION)
# In the order of the columns. New ones go last, so that released columns keep their places.
MEASURES = [*RESERVED]


def measure_of(kind: str) -> Measure:
    return next(measure for measure in MEASURES if measure.kind == kind)


def all_series(zones: Collection[str], lines: Collection[str]) -> Iterator[Series]:
    """Yield every series of a scene with these zones and lines, in the order of the columns."""
    groups: list[list[Measure]] = []
    for measure in MEASURES:
        if measure.paired:
            groups[-1].append(measure)
        else:
            groups.append([measure])
    names = {"picture": [WHOLE_PICTURE], "zone": zones, "line": lines}
    for group in groups:
        for name in names[group[0].scope]:
            for measure in group:
                yield Series(measure, name)
