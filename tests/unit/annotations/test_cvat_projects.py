"""A CVAT project's export holds several tasks, whose frames it numbers end to end."""

import shutil

import pytest
from footage import encode, save, texture

from mopn import MopnError


def task(number, video="", *, name="", size=100, start=0, step=1, subset="default"):
    source = (
        "<original_size><width>160</width><height>128</height></original_size>"
        f"<source>{video}</source>"
    )
    return (
        f"<task><id>{number}</id><name>{name}</name><size>{size}</size><subset>{subset}</subset>"
        f"<start_frame>{start}</start_frame><frame_filter>step={step}</frame_filter>"
        f"{source if video else ''}</task>"
    )


def track(task_id, frame, x):
    points = f'<points frame="{frame}" outside="0" points="{x},32"/>'
    return f'<track id="{x}" label="head" task_id="{task_id}">{points}</track>'


def image(task_id, frame, x):
    name = frame if isinstance(frame, str) else f"frame_{frame:06}"
    return (
        f'<image name="{name}" task_id="{task_id}" width="160" height="128">'
        f'<points label="head" points="{x},32"/></image>'
    )


def project(tasks, *labels):
    meta = f"<meta><project><tasks>{''.join(tasks)}</tasks></project></meta>"
    return "a.xml", f"<annotations>{meta}{''.join(labels)}</annotations>"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Gives a video of twelve frames by any name."""
    original = encode(tmp_path_factory.mktemp("videos") / "original.mp4", [texture(0)] * 12)
    return lambda name: shutil.copy(original, original.with_name(name))


@pytest.mark.parametrize("label", [track, image])
@pytest.mark.parametrize(
    ("first", "offset"),
    [({}, 100), ({"size": 4, "start": 2, "step": 3}, 14), ({"subset": "Test"}, 0)],
)
def test_each_video_gets_its_own_labels_on_its_own_frames(heads, video, label, first, offset):
    tasks = [task(1, "hall.mp4", **first), task(2, "yard.mp4", name="Outside")]
    export = project(tasks, label(1, 5, 20), label(2, offset + 10, 40))
    assert heads(export, video("hall.mp4")) == {5: [[20, 32]]}
    for name in ("yard.mp4", "YARD.mov", "outside.mp4"):
        assert heads(export, video(name)) == {10: [[40, 32]]}
    with pytest.raises(MopnError, match=r"which task .* \('hall.mp4', 'yard.mp4'\)"):
        heads(export, video("gate.mp4"))


def test_tasks_on_one_video_are_joined_unless_they_share_frames(heads, video):
    labels = track(1, 2, 20), track(2, 6 + 8, 40)
    halves = [task(1, "a.mp4", size=6), task(2, "a.mp4", size=6, start=6)]
    assert heads(project(halves, *labels), video("a.mp4")) == {2: [[20, 32]], 8: [[40, 32]]}
    namesakes = [task(1, "a.mp4", size=6), task(2, "a.mp4", size=12, name="yard")]
    with pytest.raises(MopnError, match="which task"):
        heads(project(namesakes, *labels), video("a.mp4"))
    assert heads(project(namesakes, *labels), video("yard.mp4")) == {8: [[40, 32]]}


def test_a_frame_outside_its_task_is_refused(heads, video):
    export = project([task(1, "hall.mp4"), task(2, "yard.mp4", name="Yard")], track(2, 10, 40))
    with pytest.raises(MopnError, match="task 'Yard' has no frame 10"):
        heads(export, video("yard.mp4"))
    export = project([task(1, "hall.mp4", size=5), task(2, "yard.mp4")], track(1, 10, 40))
    with pytest.raises(MopnError, match="has no frame 10"):
        heads(export, video("hall.mp4"))


@pytest.mark.parametrize("label", [track, image])
def test_the_exports_own_pictures_keep_the_projects_numbers(heads, tmp_path, label):
    for frame in (5, 10, 110):
        save(tmp_path / "images/Train" / f"frame_{frame:06}.png", texture(0))
    tasks = [
        task(3, "c.mp4", subset="Test"),
        *(task(n, f"{n}.mp4", subset="Train") for n in (1, 2)),
    ]
    export = project(tasks, label(3, 10, 60), label(1, 5, 20), label(2, 110, 40))
    assert heads(export, tmp_path / "images/Train") == {0: [[20, 32]], 2: [[40, 32]]}
    with pytest.raises(MopnError, match="which task"):
        heads(export, shutil.copytree(tmp_path / "images/Train", tmp_path / "frames"))


def test_tasks_of_pictures_are_joined_for_a_folder_and_told_apart_for_a_video(heads, video):
    tasks = [task(1, name="hall"), task(2, name="yard")]
    export = project(tasks, image(1, "a.jpg", 20), image(2, "b.jpg", 40))
    assert heads(export) == {0: [[20, 32]], 1: [[40, 32]]}
    export = project(tasks, image(1, "frame_000003.jpg", 20), image(2, "frame_000007.jpg", 40))
    assert heads(export, video("yard.mp4")) == {7: [[40, 32]]}
