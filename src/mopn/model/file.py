"""The `.mopn` file: a zip of JSON, ONNX and safetensors. Opening one runs no code."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import safetensors.numpy
from pydantic import ValidationError
from safetensors import SafetensorError

from mopn.arrays import Array
from mopn.errors import MopnError, UsageError
from mopn.files import atomic_write
from mopn.model.card import Card
from mopn.model.quantization import dequantize, quantize
from mopn.model.shipped import FAST_MODEL
from mopn.model.spec import ModelSpec
from mopn.model.strict import StrictModel
from mopn.model.upgrade import upgrade_manifest
from mopn.video.sizing import Sizing

FORMAT_VERSION: Literal[2] = 2
MAX_UNPACKED_BYTES = 2**29  # four times the `paper` preset
MIN_MEGAPIXELS = 0.02
MAX_MEGAPIXELS = 8.5  # 4K
MANIFEST_MEMBER = "model.json"
WEIGHTS_MEMBER = "weights.safetensors"

# What the zip, JSON and safetensors readers raise for a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SafetensorError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


class Graphs(NamedTuple):
    """The network's parts as ONNX. An input that is named after a weight takes that weight."""

    extractor: bytes
    baseline: bytes
    motion: bytes | None  # None for a network with no warp level


class _Manifest(StrictModel, frozen=True):
    format: Literal[2]
    spec: ModelSpec
    card: Card


def _first_problem(error: ValidationError) -> str:
    """Describes one mistake in a manifest: an unknown key if there is one, as it explains most."""
    problems = error.errors()
    unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    problem = (unknown_keys or problems)[0]
    path = [str(part) for part in problem["loc"]]
    if path[:2] == ["spec", "architecture"]:
        del path[2:3]  # pydantic puts the architecture's kind here, and it is not a key
    key = ".".join(path)
    if unknown_keys:
        return f"it has the unknown key {key!r}"
    return f"its {key!r} is wrong: {problem['msg'].removeprefix('Value error, ')}"


def _read_manifest(archive: zipfile.ZipFile) -> _Manifest:
    fields = json.loads(archive.read(MANIFEST_MEMBER))
    if fields["format"] > FORMAT_VERSION:
        raise MopnError(f"it has format {fields['format']}, from a newer mopn: upgrade to open it")
    try:
        return _Manifest.model_validate(upgrade_manifest(fields))
    except ValidationError as error:
        raise MopnError(_first_problem(error)) from error


@dataclass(frozen=True)
class ModelFile:
    """The contents of a `.mopn` file."""

    spec: ModelSpec
    card: Card
    graphs: Graphs
    weights: dict[str, Array]  # the torch network's state dict, so that it can be trained on

    def at_size(self, megapixels: float | None) -> "ModelFile":
        """The same model, at the working size that the user chose, if any."""
        if megapixels is None:
            return self
        if not MIN_MEGAPIXELS <= megapixels <= MAX_MEGAPIXELS:
            raise UsageError(
                f"megapixels must be from {MIN_MEGAPIXELS} to {MAX_MEGAPIXELS}, not {megapixels:g}"
            )
        spec = self.spec.with_sizing(Sizing.of(megapixels * 1e6))
        return replace(self, spec=spec.with_scale(crops_letterbox=True))

    def write(self, path: Path) -> None:
        """Writes the file atomically. The same model always gives the same bytes."""
        manifest = _Manifest(format=FORMAT_VERSION, spec=self.spec, card=self.card)
        weights = quantize(self.weights) if self.spec.int8_weights else self.weights
        members = {
            MANIFEST_MEMBER: manifest.model_dump_json(indent=1).encode(),
            **{f"{name}.onnx": graph for name, graph in self.graphs._asdict().items() if graph},
            WEIGHTS_MEMBER: safetensors.numpy.save(weights),
        }
        with atomic_write(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in members.items():
                # Weights hardly shrink, and unpacking them would slow every start.
                packing = zipfile.ZIP_STORED if name == WEIGHTS_MEMBER else zipfile.ZIP_DEFLATED
                archive.writestr(zipfile.ZipInfo(name), content, packing)

    @classmethod
    def read(cls, path: str | os.PathLike[str] | None = None) -> "ModelFile":
        """Reads the model at `path`, or the fast one."""
        path = FAST_MODEL if path is None else path
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._unpack(archive)
        except (OSError, MopnError) as error:
            cause = getattr(error, "strerror", None) or error
            raise MopnError(f"cannot read the model {path}: {cause}") from error
        except _DAMAGE as error:
            raise MopnError(
                f"cannot read the model {path}: it is not a .mopn file, or it is damaged"
            ) from error

    @classmethod
    def _unpack(cls, archive: zipfile.ZipFile) -> "ModelFile":
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise MopnError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        manifest = _read_manifest(archive)
        graphs = Graphs(
            extractor=archive.read("extractor.onnx"),
            baseline=archive.read("baseline.onnx"),
            motion=archive.read("motion.onnx") if manifest.spec.architecture.warp_strides else None,
        )
        weights = dequantize(safetensors.numpy.load(archive.read(WEIGHTS_MEMBER)))
        return cls(manifest.spec, manifest.card, graphs, weights)
