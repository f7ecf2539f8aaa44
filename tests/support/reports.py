"""Reports of made-up readings, and what a report's HTML says."""

import base64
import html
import io
import re
from dataclasses import replace

import numpy as np
from PIL import Image
from scenes import result_of

from mopn.clock import RecordingClock, parse_start, time_zone
from mopn.scene.readings import Reading
from mopn.sinks.report.record import Report
from mopn.video.frame import Frame

FRAME = Frame.of(np.full((48, 64, 3), 128, np.uint8))


def reading_of(people, crossed=None, **fields):
    result = result_of(np.full((2, 2), people / 4, np.float32))
    return Reading(result, lines=crossed or {}, crossed=crossed or {}, **fields)


def report_of(path, times, reading_at, start=None, zone="Europe/Berlin", title="hall", scene=None):
    """Writes the report of a frame at each of `times`, and returns its text."""
    clock = start and RecordingClock(parse_start(start, time_zone(zone)), time_zone(zone))
    report = None
    for index, time in enumerate(times):
        frame, reading = replace(FRAME, index=index, time=time), reading_at(time)
        reading = replace(reading, result=replace(reading.result, recording_clock=clock))
        report = report or Report(path, title, (frame, reading), scene)
        report.write(frame, reading)
        for event in reading.events:
            report.announce(event)
    report.close()
    return path.read_text("utf-8")


def _text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def _after(report, element_id):
    return report.split(f'id="{element_id}"')[1].partition(">")[2]


def text_of(report, element_id):
    """The text of an element that holds no other."""
    return _text(_after(report, element_id).partition("<")[0])


def rows_of(report, element_id, table=0):
    """The cells of a table that is, or follows, an element. Headings are left out."""
    body = _after(report, element_id).split("</thead>")[1 + table].partition("</table>")[0]
    rows = (re.split(r"<t[dh][^>]*>", row)[1:] for row in body.split("<tr")[1:])
    return [list(map(_text, cells)) for cells in rows if len(cells) > 1]


def gaps_of(report):
    """Where the first chart has an outage, as percentages of its width."""
    chart = _after(report, "counts").partition("</svg>")[0]
    gaps = re.findall(r'class="gap" x="(.*?)" width="(.*?)"', chart)
    return [(round(float(left)), round(float(left) + float(width))) for left, width in gaps]


def pictures_of(report):
    """Each picture of the footage, in grey."""
    urls = re.findall(r'<figure[^>]*><img [^>]*?src="data:image/jpeg;base64,(.*?)"', report)
    files = (io.BytesIO(base64.b64decode(url)) for url in urls)
    return [np.array(Image.open(file).convert("L")) for file in files]
