"""The model card: how a model was made and how well it does. Counting never reads it."""

from mopn.model.strict import StrictModel


class Credit(StrictModel, frozen=True):
    """Something the model learned from, who made it, and on what terms."""

    name: str
    makers: str
    terms: str


class Figure(StrictModel, frozen=True):
    """Something measured on frames that the model did not train on."""

    footage: str
    result: str


class Card(StrictModel, frozen=True):
    """A model's origin, data, scores and known failures, as `mopn info` prints them."""

    preset: str  # the name of the recipe that first trained it
    started_from: str
    data: tuple[Credit, ...]
    flow: str  # the estimator that the motion decoder was trained with
    seed: int
    steps: dict[str, int]  # by stage
    validation: dict[str, float | None]
    figures: tuple[Figure, ...] = ()
    limits: tuple[str, ...] = ()  # where it is known to fail
    # A digest of each training frame's labels, by which scoring knows a frame it has seen.
    seen: tuple[str, ...] = ()
