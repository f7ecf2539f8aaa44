"""The tasks of a CVAT export, and which of them label some footage."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mopn.annotations.frame_names import folded
from mopn.errors import MopnError


class Task(NamedTuple):
    """One video, or one set of pictures."""

    id: str | None = None
    name: str = ""
    subset: str = ""
    video: str = ""  # its file's name, or empty for pictures
    size: tuple[float, float] | None = None  # of the video
    frames: range = range(0)  # by its own numbers; empty where the export's numbers stand
    offset: int = 0  # what the export adds to its frame numbers


def stated_size(parent: Element, path: str) -> tuple[float, float] | None:
    sides = [float(side.text or "") for side in parent.iterfind(f"{path}/*")]
    return (sides[0], sides[1]) if sides else None


def _task(element: Element, offset: int) -> Task:
    start = int(element.findtext("start_frame") or 0)
    stated_step = re.search(r"step\s*=\s*(\d+)", element.findtext("frame_filter", ""))
    step = int(stated_step[1]) if stated_step else 1
    return Task(
        id=element.findtext("id"),
        name=element.findtext("name", ""),
        subset=element.findtext("subset", ""),
        video=element.findtext("source", ""),
        size=stated_size(element, "original_size"),
        frames=range(start, start + step * int(element.findtext("size", ""))),
        offset=offset,
    )


def project_tasks(root: Element) -> list[Task]:
    """A project's tasks. CVAT numbers the frames of each subset's tasks end to end."""
    tasks = []
    elements = root.iterfind("meta/project/tasks/task")
    for _, subset in groupby(elements, lambda element: element.findtext("subset")):
        offset = 0
        for element in subset:
            tasks.append(_task(element, offset))
            offset += tasks[-1].frames.stop
    return tasks


def _share_frames(tasks: Sequence[Task]) -> bool:
    spans = sorted((task.frames.start, task.frames.stop) for task in tasks)
    return any(start < stop for (_, stop), (start, _) in pairwise(spans))


def tasks_of(
    footage: Path | None, tasks: Sequence[Task], path: Path, *, has_tracks: bool
) -> list[Task]:
    """Those of a project's tasks that label `footage`. `path` is the export, for the message."""
    footage = footage and footage.absolute()
    names = {folded(footage.name), folded(footage.stem)} if footage else set()
    numbered = [task for task in tasks if has_tracks or task.video or task.size]
    if footage is None or footage.is_dir():
        exported = [task for task in tasks if folded(task.subset) in names]
        if footage and footage.parent.name == "images" and exported:
            # These are the export's own pictures, which are named by the project's numbers.
            return [task._replace(frames=range(0)) for task in exported]
        others = [task for task in tasks if task not in numbered]  # found by their file names
    else:
        others = [task for task in tasks if task not in numbered and folded(task.name) in names]
    by_file = [task for task in numbered if folded(task.video) in names]
    by_stem = [task for task in numbered if folded(Path(task.video).stem) in names]
    by_name = [task for task in numbered if folded(task.name) in names]
    for matches in (by_file, by_stem, by_name):
        if matches and not _share_frames(matches):
            return matches
    if others:
        return others
    listed = ", ".join(repr(task.video or task.name) for task in tasks)
    raise MopnError(
        f"cannot tell which task of {path} labels this footage ({listed}): "
        "export that task alone, or give the footage the name of its task or video"
    )
