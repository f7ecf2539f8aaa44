"""Upgrading the manifest of a format 1 model file, which names a preset and no architecture.

The tables record what format 1 left unsaid. They are not the presets: never change them.
"""

from typing import Any

from mopn.errors import MopnError

_ARCHITECTURES: dict[str, dict[str, Any]] = {
    "fast": {
        "density_stride": 4,
        "backbone": {
            "name": "mobilenetv4_conv_small.e2400_r224_in1k",
            "parts": [
                {"layers": ["conv_stem", "bn1", "blocks.0", "blocks.1"], "width": 64},
                {"layers": ["blocks.2"], "width": 96},
                {"layers": ["blocks.3"], "width": 128},
            ],
            "stem_layers": 3,
        },
        "entry_widths": [64],
        "stage_widths": [[64, 64], [48, 48], [16]],
        "up_kernel": 2,
        "batch_norm": True,
        "fusion": "gated",
        "recurrent": True,
    },
    "paper": {
        "density_stride": 1,
        "backbone": {
            "name": "vgg16.tv_in1k",
            "parts": [{"layers": [f"features.{layer}" for layer in range(23)], "width": 512}],
            "stem_layers": 10,
            "prelu": True,
        },
        "entry_widths": [512, 512, 512],
        "stage_widths": [[256, 256, 256], [128, 128, 128], [64, 32, 32]],
        "up_kernel": 3,
        "batch_norm": False,
        "fusion": "linear",
        "recurrent": False,
    },
}

_SCALE_SEARCH = {
    "usual_pixels": 640 * 480,
    "smallest_pixels": 320 * 240,
    "largest_pixels": 1280 * 864,
    "min_person_height_px": 46,
    "max_person_height_px": 100,
    "min_spacing_px": 28,
    "spacing_window_px": 48,
    "clear_peak_people": 0.05,
    "peak_window_cells": 3,
}


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Rewrites a manifest of format 1 as format 2. Any other is returned as it is."""
    if manifest["format"] != 1:
        return manifest
    preset = manifest["card"]["preset"]
    if preset not in _ARCHITECTURES:
        raise MopnError(f"it has the unknown preset {preset!r}")
    # Keys that are not renamed here pass through, so that unknown ones are still refused.
    upgraded = dict(manifest)
    spec = dict(upgraded.pop("preprocessing"))
    warp_strides = spec.pop("level_strides")
    regressor = spec.pop("ruler", None)
    spec["architecture"] = {
        "kind": "mopn",
        "size_multiple": warp_strides[0],
        "warp_strides": warp_strides,
        **_ARCHITECTURES[preset],
    }
    spec["scale"] = {
        **spec.pop("sizing"),
        "search": {"height_regressor": regressor, **_SCALE_SEARCH} if regressor else None,
        "crops_letterbox": bool(regressor),
    }
    spec["chest_offset_cells"] = 3
    spec["precision"] = "f32"
    return upgraded | {"format": 2, "spec": spec}
