"""What a model says about itself."""

from pydantic import BaseModel


class Credit(BaseModel, frozen=True):
    """Something the model learned from, who made it, and on what terms."""

    name: str
    makers: str
    terms: str


class Figure(BaseModel, frozen=True):
    """Something measured on frames that the model did not train on."""

    footage: str
    result: str


class Card(BaseModel, frozen=True):
    preset: str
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
