"""Where a run starts from."""

from dataclasses import dataclass
from pathlib import Path

import torch

from mopn.datasets.clips import frames_seen
from mopn.errors import MopnError, UsageError
from mopn.model.file import DEFAULT_MODEL, Graphs, ModelFile
from mopn.nn.builders import build_network, restore
from mopn.nn.network import Network
from mopn.training.config import TrainConfig
from mopn.training.export import export_graphs

IMAGENET, DEFAULT = "imagenet", "default"


@dataclass(frozen=True)
class InitialWeights:
    """The weights that training begins with: a model's, or else ImageNet's."""

    name: str
    model: ModelFile | None = None
    file: Path | None = None

    @classmethod
    def of(cls, file: Path, model: ModelFile) -> "InitialWeights":
        return cls("the default model" if file == DEFAULT_MODEL else file.name, model, file)

    @classmethod
    def choose(cls, wish: str | None, plan: TrainConfig) -> "InitialWeights":
        """Left to choose, take the default model, unless that would spoil the test frames."""
        architecture = plan.spec.architecture
        imagenet = cls(f"ImageNet weights (timm/{architecture.backbone.name})")
        if wish == IMAGENET:
            return imagenet
        file = DEFAULT_MODEL if wish is None or wish == DEFAULT else Path(wish)
        model = ModelFile.read(file)
        start = cls.of(file, model)
        fits = model.spec.architecture == architecture
        if wish is None and (not fits or frames_seen(model.card, plan.material.dataset.test)):
            return imagenet
        if not fits:
            raise UsageError(
                f"{start.name} has another architecture than the preset {plan.preset.name}"
            )
        return start

    def graphs(self, plan: TrainConfig) -> Graphs:
        return self.model.graphs if self.model else export_graphs(plan.spec.architecture)

    def network(self, plan: TrainConfig) -> Network:
        torch.manual_seed(plan.seed)
        if self.model:
            return restore(self.model)
        try:
            return build_network(plan.spec.architecture, pretrained=True)
        except OSError as error:
            raise MopnError(f"cannot download {self.name} from huggingface.co") from error
