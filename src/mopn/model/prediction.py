"""What a decoder gives for one frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

DENSITY = "density"  # the output that every network has
# What a network that zooms also says of the people in each cell:
LOG_HEIGHT = "log_height"  # the logarithm of their height in pixels, over USUAL_HEIGHT_PX
UP_Y = "up_y"  # of the direction from their feet to their heads: -1 when upright, 0 on their side
USUAL_HEIGHT_PX = 140
ZOOM_OUTPUTS = (DENSITY, LOG_HEIGHT, UP_Y)

Output = TypeVar("Output")
State = TypeVar("State")


@dataclass(frozen=True)
class Prediction(Generic[Output, State]):
    """Named outputs, and apart from them the state that is fed back with the next frame.

    From a torch module, each output is a tensor (batch, 1, rows, columns). From an engine it is an
    array (rows, columns), and the state stays in whatever form suits that engine.
    """

    outputs: dict[str, Output]
    state: list[State]  # a feature map for each warp level, coarsest first

    @property
    def density(self) -> Output:
        return self.outputs[DENSITY]

    def graph_outputs(self, names: Sequence[str]) -> list[Output | State]:
        """The flat list that an ONNX graph returns: the named outputs in order, then the state."""
        return [*(self.outputs[name] for name in names), *self.state]
