"""How large a label file may be. Parsed, it takes many times its size in memory."""

from pathlib import Path

from mopn.errors import MopnError
from mopn.files import read_text

MAX_LABELS = 2**20  # the rows of a spreadsheet
MAX_VALUES = 8_000_000
SEPARATORS = ",;\t[{<="  # in a table, JSON or XML, one of these comes with each value


def over_the_limit(path: Path, most: int, what: str) -> MopnError:
    return MopnError(f"cannot read {path}: it is over the limit of {most:,} {what}")


def read_label_text(path: Path) -> str:
    text = read_text(path)
    if sum(map(text.count, SEPARATORS)) > MAX_VALUES:
        raise over_the_limit(path, MAX_VALUES, "values")
    return text
