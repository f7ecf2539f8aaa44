"""How the careful model is trained: first its head, and then its backbone's last blocks too."""

import math
from dataclasses import dataclass

from mopn.model import presets
from mopn.model.spec import ModelSpec
from mopn.training.recipes import SINGLE_FRAME, Stage

HEAD = Stage(name="head", trains=("baseline",), learning_rate=2e-3, final_learning_rate=0)
LAST_BLOCKS = Stage(
    name="last blocks",
    trains=SINGLE_FRAME,
    share=1 / 10,
    learning_rate=2.5e-4,
    final_learning_rate=0,
    warmup_share=0.08,
)


@dataclass(frozen=True)
class CarefulRecipe:
    spec: ModelSpec = presets.CAREFUL
    tiles: int = 9000
    """Different tiles. Each takes the backbone 0.15 s on two cores, and 1.4 MB of disk."""
    hard_negative_tiles: int = 1600
    """How many of those, the last, come from the pools of hard negatives."""
    ceiling_tiles: int = 600
    """Further tiles, of people from above. The last stage sees each once."""
    epochs: float = 6
    """Passes over those tiles. Each stage takes its share of them."""
    batch_tiles: int = 4
    """Tiles in a step."""
    mined_share: float = 0.2
    """The share of the last stage's tiles that are those with the most false positives."""
    max_mined_people: float = 12
    """A tile with more is not mined: what is unlabelled in a crowd is most likely a person."""
    backbone_rate_factor: float = 0.3
    """The backbone's blocks learn at this share of the head's rate."""
    weight_decay: float = 0.05
    max_gradient: float = 30
    """The norm to which a step's gradient is clipped."""
    stages: tuple[Stage, ...] = (HEAD, LAST_BLOCKS)

    def steps(self, stage: Stage) -> int:
        return math.ceil(self.epochs * stage.share * self.tiles / self.batch_tiles)


RECIPE = CarefulRecipe()
