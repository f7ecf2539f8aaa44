"""The base class of everything that a model file states in JSON."""

from pydantic import BaseModel


class StrictModel(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Refuses unknown keys, because a model that ran with a key ignored would count wrongly."""
