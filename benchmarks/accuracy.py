"""Count real footage that a model never trained on, and compare with its labels.

python benchmarks/accuracy.py [--model M] [--only NAME] [--stills DIR] [--every-frame] [--record]

MOPN_DATA names a folder that holds `mall`, `pets2009` and `tud`. `--stills` is the folder that the
default model is trained from, for its test pictures. `--record` writes the figures on the card.
"""

from dataclasses import replace
from pathlib import Path

import cyclopts
import numpy as np
from development_sets import VIDEOS, data_folder, labelled_heads

import mopn
from mopn.datasets import public
from mopn.datasets.clips import Clip
from mopn.engines.options import EngineOptions
from mopn.evaluation.metrics import Scores, compare
from mopn.model.card import Figure
from mopn.model.file import ModelFile
from mopn.training.data.general import empty_photographs

NAMES = (*VIDEOS, "Mall-first-800", "Mall-test")


def clips_of(name, mall):
    if name not in VIDEOS:
        return mall.test if name == "Mall-test" else mall.train
    heads = labelled_heads(name)
    frames = range(int(heads[:, 0].max()) + 1)
    return [Clip(data_folder() / VIDEOS[name][0], {n: heads[heads[:, 0] == n, 2:] for n in frames})]


def video_figures(engine, names):
    mall = public.mall(data_folder() / "mall")
    print("| Footage | Frames | Mean count | MAE | Relative error | Bias | Correlation | Jitter |")
    print("|---|---|---|---|---|---|---|---|")
    for name in names:
        compared = list(compare(engine, clips_of(name, mall), mall))
        counts, truth = np.array([(each.predicted.sum(), each.true.sum()) for each in compared]).T
        scores = Scores.of(compared)
        print(
            f"| {name} | {scores.frames} | {truth.mean():.1f} | {scores.mae:.2f} "
            f"| {scores.relative_error:.0%} | {scores.bias:+.2f} "
            f"| {np.corrcoef(counts, truth)[0, 1]:.2f} | {scores.jitter:.2f} |",
            flush=True,
        )
        role = "never trained on" if name == "Mall-test" else "guided choices, never trained on"
        result = f"MAE {scores.mae:.2f}, {scores.relative_error:.0%} of the count"
        yield Figure(footage=f"{name} ({role})", result=result)


def still_figures(engine, counter, folder):
    for load in (public.shanghaitech_a, public.shanghaitech_b):
        dataset = load(folder / "ShanghaiTech")
        scores = Scores.of(list(compare(engine, dataset.test, dataset)))
        result = f"MAE {scores.mae:.1f}, RMSE {scores.rmse:.1f}, bias {scores.bias:+.1f}"
        yield Figure(footage=f"{dataset.credit.name}, test split", result=result)
    counts = [counter.count(clip.files[0]).count for clip in empty_photographs(folder / "voc")[1]]
    result = f"median count {np.median(counts):.2f}, highest {max(counts):.1f}"
    yield Figure(footage=f"{len(counts)} photographs of nobody, never trained on", result=result)


def main(
    *,
    model: Path | None = None,
    only: tuple[str, ...] = NAMES,
    stills: Path | None = None,
    every_frame: bool = False,
    record: bool = False,
):
    engine = EngineOptions(model=model, every_frame=every_frame).engine()
    figures = list(video_figures(engine, only))
    for figure in still_figures(engine, mopn.Counter(model), stills) if stills else ():
        print(f"{figure.footage}: {figure.result}", flush=True)
        figures.append(figure)
    if record and model:
        loaded = ModelFile.read(model)
        replace(loaded, card=loaded.card.model_copy(update={"figures": tuple(figures)})).write(
            model
        )


if __name__ == "__main__":
    cyclopts.run(main)
