"""The `.mopn` file: a zip of JSON, ONNX and safetensors. Opening one runs no code."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy
from pydantic import BaseModel
from safetensors import SafetensorError

from mopn.arrays import Map
from mopn.errors import MopnError, UsageError
from mopn.files import replacing
from mopn.model.card import Card
from mopn.model.spec import Preprocessing
from mopn.video.sizing import Sizing

FORMAT_VERSION = 1
DEFAULT_MODEL = Path(__file__).with_name("default.mopn")
MAX_UNPACKED_BYTES = 2**29  # four times the `paper` preset
MEGAPIXELS = (0.02, 8.5)  # up to 4K
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"


class Graphs(NamedTuple):
    """ONNX. An input that is named after a weight takes that weight."""

    extractor: bytes
    baseline: bytes
    motion: bytes


class _Manifest(BaseModel):
    format: int
    preprocessing: Preprocessing
    card: Card


@dataclass(frozen=True)
class ModelFile:
    preprocessing: Preprocessing
    card: Card
    graphs: Graphs
    weights: dict[str, Map]  # the torch network's state, so that it can be trained on

    def at_size(self, megapixels: float | None) -> "ModelFile":
        """With a working size that the user chose, if any."""
        if megapixels is None:
            return self
        least, most = MEGAPIXELS
        if not least <= megapixels <= most:
            raise UsageError(f"megapixels must be from {least} to {most}, not {megapixels:g}")
        fixed = {"sizing": Sizing.of(megapixels * 1e6), "ruler": None}
        return replace(self, preprocessing=self.preprocessing.model_copy(update=fixed))

    def write(self, path: Path) -> None:
        manifest = _Manifest(
            format=FORMAT_VERSION, preprocessing=self.preprocessing, card=self.card
        )
        members = {
            MANIFEST: manifest.model_dump_json(indent=1).encode(),
            **{f"{name}.onnx": graph for name, graph in self.graphs._asdict().items()},
            WEIGHTS: safetensors.numpy.save(self.weights),
        }
        with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in members.items():
                # Weights hardly shrink, and unpacking them would slow every start.
                packing = zipfile.ZIP_STORED if name == WEIGHTS else zipfile.ZIP_DEFLATED
                archive.writestr(zipfile.ZipInfo(name), content, packing)

    @classmethod
    def read(cls, path: str | os.PathLike[str] | None = None) -> "ModelFile":
        """The model at `path`, or the default one."""
        path = DEFAULT_MODEL if path is None else path
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._unpack(archive)
        except (OSError, MopnError) as error:
            cause = getattr(error, "strerror", None) or error
            raise MopnError(f"cannot read the model {path}: {cause}") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            SafetensorError,
            EOFError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise MopnError(
                f"cannot read the model {path}: it is not a .mopn file, or it is damaged"
            ) from error

    @classmethod
    def _unpack(cls, archive: zipfile.ZipFile) -> "ModelFile":
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise MopnError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        fields = json.loads(archive.read(MANIFEST))
        if fields["format"] > FORMAT_VERSION:
            raise MopnError(
                f"it has format {fields['format']}, from a newer mopn: upgrade to open it"
            )
        manifest = _Manifest.model_validate(fields)
        graphs = Graphs(*(archive.read(f"{name}.onnx") for name in Graphs._fields))
        return cls(
            manifest.preprocessing,
            manifest.card,
            graphs,
            safetensors.numpy.load(archive.read(WEIGHTS)),
        )
