"""Where a run stands, saved so that a killed run goes on from there."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mopn.errors import MopnError
from mopn.files import atomic_write


@dataclass
class Checkpoint:
    """The progress, weights and history of one training run."""

    request: dict[str, Any]  # what was asked for: another request must not resume this run
    stage: int = 0
    step: int = 0  # within the stage
    seconds: float = 0.0  # spent on the whole run
    stage_began: float = 0.0  # `seconds` when the stage did
    mean_count: float = 0.0  # on the validation frames when the stage began
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    recurrent_state: list[Tensor] = field(default_factory=list)  # after the last batch
    mined: list[int] = field(default_factory=list)  # the hard negatives among numbered tiles
    lessons: dict[str, Any] = field(default_factory=dict)  # the fields of `Lessons`, once made
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_validation: dict[str, Any] = field(default_factory=dict)  # their entry in `history`
    history: list[dict[str, Any]] = field(default_factory=list)  # one entry a validation
    losses: dict[str, list[float]] = field(default_factory=dict)  # by stage, one a step
    steps: dict[str, int] = field(default_factory=dict)  # by finished stage

    def finish_stage(self, name: str) -> None:
        """Records the stage that has ended, and readies the next."""
        self.steps[name] = self.step
        self.stage += 1
        self.step = 0
        self.optimizer = {}
        self.recurrent_state = []
        self.best_weights = {}

    def save(self, path: Path) -> None:
        with atomic_write(path) as partial:
            torch.save(vars(self), partial)

    @classmethod
    def resume(cls, path: Path, request: dict[str, Any]) -> "Checkpoint":
        """Reads the run that is saved at `path`, or begins a new one if there is none."""
        if not path.exists():
            return cls(request)
        try:
            saved = cls(**torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:  # torch raises many types for a damaged file
            raise MopnError(
                f"cannot resume from {path}: it is damaged; delete it to start again"
            ) from error
        if changed := [name for name in request if saved.request.get(name) != request[name]]:
            raise MopnError(
                f"{path} holds an unfinished run that differs in {' and '.join(changed)}: "
                "repeat that command to resume it, or delete the file to start again"
            )
        return saved
