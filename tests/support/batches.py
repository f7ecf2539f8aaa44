"""Inputs for `mopn batch`, and what it says of them."""

import csv

from footage import encode, texture

SMALL = ("--megapixels", 0.02)


def video(path, seed=0, frames=4):
    path.parent.mkdir(parents=True, exist_ok=True)
    return encode(path, [texture(seed, (160, 120))] * frames)


def summary(folder):
    with (folder / "summary.csv").open(newline="", encoding="utf-8") as file:
        return {row["video"]: row for row in csv.DictReader(file)}


def statuses(folder):
    return {name: row["status"] for name, row in summary(folder).items()}
