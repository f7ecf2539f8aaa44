"""Choosing and loading the weights that a training run starts from."""

from dataclasses import dataclass
from pathlib import Path

import torch

from mopn.datasets.clips import frames_seen
from mopn.errors import MopnError, UsageError
from mopn.model.file import Graphs, ModelFile
from mopn.model.shipped import FAST_MODEL
from mopn.nn.builders import build_network, restore
from mopn.nn.network import Network
from mopn.training.config import TrainConfig
from mopn.training.export import export_graphs

# What `--start` may say, other than a file.
IMAGENET = "imagenet"
DEFAULT = "default"


@dataclass(frozen=True)
class InitialWeights:
    """The weights that training begins with: a model's, or else ImageNet's."""

    name: str
    model: ModelFile | None = None
    file: Path | None = None

    @classmethod
    def of(cls, file: Path, model: ModelFile) -> "InitialWeights":
        return cls("the default model" if file == FAST_MODEL else file.name, model, file)

    @classmethod
    def choose(cls, start: str | None, config: TrainConfig) -> "InitialWeights":
        """Reads the weights that `start` names.

        With none named, it takes the fast model, unless that has another architecture or has
        seen the test frames.
        """
        architecture = config.spec.architecture
        imagenet = cls(f"ImageNet weights (timm/{architecture.backbone.name})")
        if start == IMAGENET:
            return imagenet
        file = FAST_MODEL if start is None or start == DEFAULT else Path(start)
        model = ModelFile.read(file)
        of_model = cls.of(file, model)
        fits = model.spec.architecture == architecture
        test = config.training_data.dataset.test
        if start is None and (not fits or frames_seen(model.card, test)):
            return imagenet
        if not fits:
            raise UsageError(
                f"{of_model.name} has another architecture than the preset {config.recipe.name}"
            )
        return of_model

    def graphs(self, config: TrainConfig) -> Graphs:
        """Reuses the model's graphs, or else exports new ones, which is slow."""
        return self.model.graphs if self.model else export_graphs(config.spec.architecture)

    def network(self, config: TrainConfig) -> Network:
        """Builds the network with these weights. Any other layers are drawn from the seed."""
        torch.manual_seed(config.seed)
        if self.model:
            return restore(self.model)
        try:
            return build_network(config.spec.architecture, pretrained=True)
        except OSError as error:
            raise MopnError(f"cannot download {self.name} from huggingface.co") from error
