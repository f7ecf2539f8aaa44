"""Finding a data set's files, and saying what was expected when they are not there."""

from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted
from scipy.io import loadmat

from mopn.arrays import Points, as_points
from mopn.errors import MopnError


def find(folder: Path, pattern: str, name: str) -> list[Path]:
    """The files that match `pattern`, in natural order. If none does, the error names `name`."""
    if not folder.is_dir():
        raise MopnError(f"there is no folder {folder}: expected {name} there, with {pattern}")
    if found := natsorted(path for path in folder.glob(pattern) if not path.name.startswith(".")):
        return found
    raise MopnError(f"{folder} does not hold {name}: expected {pattern} in it")


def read_matlab(path: Path, *keys: str) -> Any:
    """The value under `keys`, one inside the other, in a MATLAB file."""
    try:
        value = loadmat(str(path), simplify_cells=True)
        for key in keys:
            value = value[key]
    except FileNotFoundError as error:
        raise MopnError(f"expected the labels {path}, which do not exist") from error
    except Exception as error:  # scipy raises half a dozen types for a damaged file
        raise MopnError(
            f"cannot read {path}: expected MATLAB data named {'.'.join(keys)}"
        ) from error
    return value


def matlab_points(table: Any) -> Points:
    """The points in a MATLAB table's first two columns. One row, or none, comes as a flat list."""
    return as_points(np.atleast_2d(table)[:, :2]) - 0.5  # MATLAB centres the first pixel on 1
