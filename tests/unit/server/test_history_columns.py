import csv
import time
from contextlib import closing
from datetime import UTC

import numpy as np
import pytest
from scenes import result_of

from mopn.scene.readings import Crossings, Reading, ZoneReading
from mopn.server.storage.history import History
from mopn.server.storage.period import Period


# A scene cannot have a zone `gate_in` and a line `gate`, but a period can, from before and after.
@pytest.mark.parametrize(("zone", "of_the_line"), [("gate_seconds", 0), ("gate_in", 3)])
def test_a_zone_named_as_a_lines_column_keeps_its_own(tmp_path, zone, of_the_line):
    now = int(time.time())
    lines = {"gate": Crossings(3, 0)}
    zones = {zone: ZoneReading(7, None, None, None)}
    with closing(History(tmp_path / "history.sqlite")) as history:
        history.add("hall", now, Reading(result_of(np.array([9])), zones, lines, crossed=lines))
        history.flush()
        period = Period(history, "hall", now, now + 1, 9)
        columns = dict(period.columns())
        (row,) = csv.DictReader("".join(period.csv(UTC)).splitlines())
    assert (columns[zone], columns[f"{zone}_2"]) == ([7], [of_the_line])
    assert (float(row[zone]), float(row[f"{zone}_2"])) == (7, of_the_line)
