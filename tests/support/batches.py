"""Inputs for `mopn batch`, and what it says of them."""

import csv

import markers
from footage import encode

SMALL = ("--megapixels", 0.02)


def video(path, seed=0, frames=4):
    """In which the fake engine counts one person more than `seed`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return encode(path, [markers.picture(seed + 1, (160, 120), ground=seed)] * frames)


def summary(folder):
    with (folder / "summary.csv").open(newline="", encoding="utf-8") as file:
        return {row["video"]: row for row in csv.DictReader(file)}


def statuses(folder):
    return {name: row["status"] for name, row in summary(folder).items()}
