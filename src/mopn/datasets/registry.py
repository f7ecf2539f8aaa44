"""The table of data sets, and loading one by its name.

The command line's help lists these names, so a loader is imported only when it is used.
"""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mopn.errors import UsageError

if TYPE_CHECKING:
    from mopn.annotations.policy import LabelPolicy
    from mopn.datasets.clips import Dataset

UCF_FOLDS = 5


@dataclass(frozen=True)
class DatasetLoader:
    """The function that loads a data set from its root, and what else it takes."""

    function: str  # as "module:name"
    folds: int = 0  # for cross-validation; if there are any, it needs `fold`, counted from 1
    takes_labels: bool = False  # it also takes `labels`, a label file, and `policy`


DATASETS = {
    "mall": DatasetLoader("mopn.datasets.public:mall"),
    "ucsd": DatasetLoader("mopn.datasets.public:ucsd"),
    "fdst": DatasetLoader("mopn.datasets.public:fdst"),
    "shanghaitech-a": DatasetLoader("mopn.datasets.public:shanghaitech_a"),
    "shanghaitech-b": DatasetLoader("mopn.datasets.public:shanghaitech_b"),
    "ucf-cc-50": DatasetLoader("mopn.datasets.public:ucf_cc_50", folds=UCF_FOLDS),
    "beijing-brt": DatasetLoader("mopn.datasets.public:beijing_brt"),
    "own": DatasetLoader("mopn.datasets.own_footage:own_footage", takes_labels=True),
}


def check_dataset_options(
    name: str, *, fold: int | None = None, labels: Path | None = None
) -> None:
    """Refuse a fold or a label file that the data set does not take, and a missing fold.

    No file is read. A name that is not in the table, such as that of a training mix, takes neither.
    """
    with_labels = [each for each, loader in DATASETS.items() if loader.takes_labels]
    if labels and name not in with_labels:
        raise UsageError(f"--labels goes with --dataset {' or '.join(with_labels)}")
    folds = {each: loader.folds for each, loader in DATASETS.items() if loader.folds}
    fold_fits = fold in range(1, folds[name] + 1) if name in folds else fold is None
    if not fold_fits:
        pairs = [f"--dataset {each} and --fold (1 to {count})" for each, count in folds.items()]
        raise UsageError(f"{', or '.join(pairs)} go together")


def load_dataset(
    name: str,
    root: Path,
    *,
    fold: int | None = None,
    labels: Path | None = None,
    policy: "LabelPolicy | None" = None,
) -> "Dataset":
    """Load the data set called `name` from `root`. `policy` says how to read `labels`."""
    if name not in DATASETS:
        raise UsageError(f"there is no data set {name!r}: expected {', '.join(DATASETS)}")
    check_dataset_options(name, fold=fold, labels=labels)
    options: dict[str, object] = {}
    if fold:
        options["fold"] = fold
    if labels:
        options["labels"] = labels
    if labels and policy:
        options["policy"] = policy
    return resolve_name(DATASETS[name].function)(root, **options)
