"""Results with known people in them, and a known camera."""

import json
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

import mopn
from mopn.arrays import pixel_grid
from mopn.datasets.targets import density_target

SIZE = (640, 480)


def scene(folder, size=SIZE, **entries):
    """Each keyword is a table, or a list of them."""
    lines = [f"size = {list(size)}"]
    for kind, tables in entries.items():
        for table in tables if isinstance(tables, list) else [tables]:
            lines.append(f"[[{kind}]]" if isinstance(tables, list) else f"[{kind}]")
            lines += [
                f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()
            ]
    (folder / "scene.toml").write_text("\n".join(lines), "utf-8")
    return mopn.Scene(folder / "scene.toml")


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def result_of(density, frame=0, time=0.0, size=SIZE):
    count = float(density.sum(dtype=float))
    return mopn.Result(frame, time, None, size, SIZE, count, density, None)


def result_with(heads, frame=0, time=0.0, size=SIZE):
    return result_of(density_target(np.reshape(heads, (-1, 2)), SIZE, 4, 4), frame, time, size)


def walk(heads_at, seconds, rate=10, missed=lambda _: False):
    """`heads_at` gives everyone's place, in one order. `missed` says who is not seen."""
    cells = (pixel_grid((80, 60)) + 0.5) * 8
    for frame in range(round(seconds * rate) + 1):
        now, before = (np.array(heads_at(n / rate), float) for n in (frame, frame - 1))
        distances, nearest = KDTree(now).query(cells)
        flow = (now - before)[nearest] * (distances < 24)[..., None] * 0.7  # as DIS, it falls short
        result = result_with(
            now[~np.broadcast_to(missed(frame / rate), len(now))], frame, frame / rate
        )
        yield replace(result, flow=flow if frame else None)


def camera(height=6, pitch=30, focal=700):
    """From metres (right, away, up) to pixels."""
    sine, cosine = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))

    def seen(points, up=0):
        x, y = np.array(points, float).T
        depth = y * cosine + (height - up) * sine
        down = (height - up) * cosine - y * sine
        return (np.column_stack([x, down]) * focal / depth[:, None] + (320, 240)).tolist()

    return seen
