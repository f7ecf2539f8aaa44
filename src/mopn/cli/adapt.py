"""`mopn adapt`."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.data_flags import LabelFlags
from mopn.cli.terminal import progress_bar, say
from mopn.engines.options import Device, EngineOptions
from mopn.errors import MopnError, UsageError
from mopn.files import check_outputs, check_suffix, lock_outputs

SECONDS_TO_JUDGE = 8  # of the budget, kept back from training to compare the old and new models


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class AdaptOptions(EngineOptions):
    """The engine's options that apply to adapting.

    It judges on key frames only, and trains on a GPU wherever there is one.
    """

    model: Path | None = None
    """The .mopn file to start from, instead of the fast model."""
    every_frame: bool = field(default=False, init=False)
    device: Device = field(default="cpu", init=False)


def adapt(
    source: str,
    /,
    *,
    labels: Path,
    output: Annotated[Path, Parameter(alias="-o")],
    minutes: float = 1.9,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    label_flags: LabelFlags | None = None,
    options: AdaptOptions | None = None,
) -> None:
    """Tune a model to one camera, from a few labelled frames.

    Parameters
    ----------
    source
        The video, image or folder that was labelled.
    labels
        A labels CSV, or an export of CVAT, Label Studio, VIA, COCO or YOLO.
    output
        The .mopn file to write.
    minutes
        The wall time that the whole command may take.
    as_json
        Print progress and the errors as JSON Lines.
    """
    started = time.monotonic() - SECONDS_TO_JUDGE  # as if already spent
    options = options or AdaptOptions()
    check_suffix(output, "a model", ".mopn")

    from mopn.video.source import open_source

    check_outputs([output], [*open_source(source).files, labels, options.model_path()])
    base = options.model_file()
    if base.spec.architecture.tiling:
        raise UsageError(
            f"adapt tunes a model that sees whole frames, and {options.model} sees tiles"
        )

    from mopn.training import adapt as adapting
    from mopn.training.initial_weights import InitialWeights

    with lock_outputs([output]), progress_bar() as bar:
        task = bar.add_task("Reading the labelled frames", total=1)

        def report(_stage: str, progress: float, _validation: object) -> None:
            bar.update(task, description="Adapting", completed=progress)
            if as_json:
                print(json.dumps({"progress": round(progress, 3)}), flush=True)

        adapted = adapting.adapt(
            Path(source),
            labels,
            (label_flags or LabelFlags()).policy(),
            InitialWeights.of(options.model_path(), base),
            options,
            minutes,
            report,
            started,
        )
        if adapted.model:
            adapted.model.write(output)
    frames = "frames" if adapted.trained_on > 1 else "frame"
    say(f"Learned from {adapted.trained_on} labelled {frames}.")
    if as_json:
        print(json.dumps(asdict(adapted.verdict) if adapted.verdict else {"frames": 0}))
    elif verdict := adapted.verdict:
        print(
            f"On {verdict.frames} other labelled frames: {verdict} "
            "(people miscounted in a frame, summed over 16 regions)."
        )
    else:
        print(
            "Too few labelled frames to tell whether it is better: "
            f"that takes {adapting.SETTINGS.min_frames_to_judge}."
        )
    if adapted.model is None:
        raise MopnError(
            f"the adapted model did worse, so {output} was not written: keep the model you have, "
            "or check the labels and add more"
        )
    say(f"Wrote {output}.")
