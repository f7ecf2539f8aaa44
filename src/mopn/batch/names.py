"""Giving each video a CSV of its own."""

import hashlib
import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

MAX_NAME_BYTES = 220  # of the usual 255, with room for the name it has while being written
KEPT_CHARACTERS = 48  # at four bytes each, at most


def _folded(name: object) -> str:
    """Equal for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFD", str(name)).casefold()


def csv_names(videos: Sequence[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """`a/x.mp4` gets `a/x.mp4.csv`. A name that was given out `earlier` stays with its video."""
    folders = {folder for video in videos for folder in PurePosixPath(video).parents}
    taken = set(map(_folded, [*folders, *earlier.values()]))
    names = {}
    for video in videos:
        plain = PurePosixPath(f"{video}.csv")
        if video in earlier:
            names[video] = earlier[video]
        elif _folded(plain) in taken or len(os.fsencode(plain.name)) > MAX_NAME_BYTES:
            tag = hashlib.sha256(os.fsencode(video)).hexdigest()[:12]
            names[video] = str(plain.with_name(f"{plain.stem[:KEPT_CHARACTERS]}~{tag}.csv"))
        else:
            names[video] = str(plain)
        taken.add(_folded(names[video]))
    return names
