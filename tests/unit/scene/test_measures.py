from dataclasses import replace

import pytest
from new_measures import GATE, ZONES
from scenes import camera, result_with, scene

from mopn.scene.measures import LINE_IN, ZONE_SPEED

METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]


def test_a_reading_lists_its_numbers_in_the_order_of_the_columns(tmp_path):
    def listed(**floor):
        loaded = scene(tmp_path, zone=ZONES[:1], line=[GATE], **floor)
        (reading,) = loaded.read([result_with([(200, 300), (500, 300)])])
        return reading.measurements()

    plain = listed()
    assert [(each.kind, each.name, each.unit, each.rollup) for each in plain] == [
        ("count", "", "people", "mean"),
        ("zone", "west", "people", "mean"),
        ("in", "gate", "people", "sum"),
        ("out", "gate", "people", "sum"),
        ("speed", "west", "px/s", "mean"),
        ("direction", "west", "°", "none"),
    ]
    assert [each.value for each in plain] == pytest.approx([2, 1, 0, 0, None, None])
    on_floor = listed(floor={"image": camera()(METRES), "metres": METRES})
    units = {each.kind: each.unit for each in on_floor}
    assert (units["per_m2"], units["speed"]) == ("people/m²", "m/s")


def test_a_declaration_that_cannot_roll_up_is_refused():
    with pytest.raises(ValueError, match="go together"):
        replace(LINE_IN, added=None)
    with pytest.raises(ValueError, match="a single unit"):
        replace(ZONE_SPEED, stored=True)
