"""Count real footage that a model never trained on, and compare with its labels.

python benchmarks/accuracy.py [--model M] [--sets DIR] [--one-in N] [--every-frame] [--record]

MOPN_DATA names a folder that holds `mall`, `pets2009` and `tud`. `--sets` is the folder that the
shipped models are trained from, for its test pictures; `--one-in` takes only every Nth of those.
`--record` writes the figures on the model's card and, for a shipped model, in docs/accuracy.md.
"""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import cyclopts
import numpy as np
from development_sets import VIDEOS, data_folder, labelled_heads

from mopn.counting.pipeline import count_frames
from mopn.counting.stream import count_still
from mopn.datasets import public
from mopn.datasets.clips import Clip, frames_seen
from mopn.datasets.photographs import inria_negatives
from mopn.engines.options import EngineOptions
from mopn.evaluation.metrics import Scores, compare
from mopn.model.card import Figure
from mopn.model.file import ModelFile
from mopn.model.shipped import SHIPPED_MODELS
from mopn.video.frame import Frame, resize
from mopn.video.images import read_image
from mopn.video.source import frames_at

PAGE = Path(__file__).parents[1] / "docs/accuracy.md"
MALL_TEST = "Mall, test frames"
DEVELOPMENT = (*VIDEOS, "Mall, first 800 frames")
SAMPLED_FRAMES = 16  # of each video, for a model that takes seconds a frame
CHANGED_FRAMES = 2  # of each development set
CHANGED_VIDEO_FRAMES = 60  # of each, for a model that keeps up with video
LATER_START = 15
CHANGES = {
    "Mirrored": lambda picture: picture[:, ::-1],
    "Grey": lambda picture: np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3),
    "On its side": np.rot90,
    "Upside down": lambda picture: np.rot90(picture, 2),
    "At half width": lambda picture: resize(picture, (picture.shape[1] // 2, picture.shape[0])),
}


def clips_of(name, mall):
    if name not in VIDEOS:
        return mall.test if name == MALL_TEST else mall.train
    heads = labelled_heads(name)
    frames = range(int(heads[:, 0].max()) + 1)
    return [Clip(data_folder() / VIDEOS[name][0], {n: heads[heads[:, 0] == n, 2:] for n in frames})]


def sampled(clip, number):
    """Evenly spaced frames of a clip, as pictures, each with its true count."""
    indices = sorted(clip.heads)
    wanted = {indices[int((slot + 0.5) * len(indices) / number)] for slot in range(number)}
    for frame in frames_at(clip.footage, wanted):
        yield frame.picture(frame.size), len(clip.heads[frame.index])


def count(picture, engine):
    return count_still(Frame.of(np.ascontiguousarray(picture)), engine).count


def video_rows(engine, mall):
    yield "Footage", "Frames", "Mean count", "MAE", "Relative error", "Bias", "Correlation"
    for name in (*DEVELOPMENT, MALL_TEST):
        (clip,) = clips_of(name, mall)
        if engine.spec.architecture.tiling:
            pairs = [(count(each, engine), true) for each, true in sampled(clip, SAMPLED_FRAMES)]
        else:
            compared = compare(engine, [clip], mall)
            pairs = [(each.predicted.sum(), each.true.sum()) for each in compared]
        counts, truth = np.transpose(pairs)
        mae = np.abs(counts - truth).mean()
        yield (
            name,
            f"{len(truth):,}",
            f"{truth.mean():.1f}",
            f"{mae:.2f}",
            f"{mae / truth.mean():.0%}",
            f"{(counts - truth).mean():+.2f}",
            f"{np.corrcoef(counts, truth)[0, 1]:.2f}",
        )


def with_marked_bar(picture):
    barred = np.pad(picture, [(16, 0), (0, 0), (0, 0)])
    barred[4:12, 100:104] = 255
    return barred


def mean_count(frames, engine, change=lambda picture: picture):
    """Gives the mean count of the frames from LATER_START on, after changing each."""
    changed = (
        Frame.of(np.ascontiguousarray(change(each.picture(each.size))), each.index, each.time)
        for each in frames
    )
    results = (result for _, result in count_frames(changed, engine))
    return np.mean([each.count for each in results if each.frame >= LATER_START])


def change_row(name, changed, plain):
    changes = np.abs(np.divide(changed, plain) - 1)
    return name, f"{changes.mean():.0%}", f"{changes.max():.0%}"


def changed_video_rows(engine, mall):
    yield f"The development sets' first {CHANGED_VIDEO_FRAMES} frames", "Mean change", "Greatest"
    clips = [clip for name in DEVELOPMENT for clip in clips_of(name, mall)]
    videos = [list(frames_at(clip.footage, range(CHANGED_VIDEO_FRAMES))) for clip in clips]
    plain = [mean_count(frames, engine) for frames in videos]
    later = [mean_count(frames[LATER_START:], engine) for frames in videos]
    yield change_row(f"Started at frame {LATER_START}", later, plain)
    for name, change in (CHANGES | {"A mark in a bar": with_marked_bar}).items():
        yield change_row(name, [mean_count(frames, engine, change) for frames in videos], plain)


def changed_still_rows(engine, mall):
    yield f"{CHANGED_FRAMES} frames of each development set", "Mean change", "Greatest"
    clips = [clip for name in DEVELOPMENT for clip in clips_of(name, mall)]
    sets = [[picture for picture, _ in sampled(clip, CHANGED_FRAMES)] for clip in clips]
    plain = [sum(count(picture, engine) for picture in pictures) for pictures in sets]
    for name, change in CHANGES.items():
        changed = [sum(count(change(picture), engine) for picture in pictures) for pictures in sets]
        yield change_row(name, changed, plain)


def crowd_rows(engine, card, folder, one_in):
    yield "Photographs of crowds", "Scored", "Mean count", "MAE", "RMSE", "Bias"
    dense = public.ucf_cc_50(folder / "ucf_cc_50", fold=1)
    for dataset in (
        public.shanghaitech_a(folder / "ShanghaiTech"),
        public.shanghaitech_b(folder / "ShanghaiTech"),
        replace(dense, test=[*dense.test, *dense.train]),
    ):
        clips = dataset.test[::one_in]
        if frames_seen(card, clips) < len(clips):
            scores = Scores.of(list(compare(engine, clips, dataset)))
            yield (
                dataset.credit.name,
                f"{len(clips)} of {len(dataset.test)}",
                f"{np.mean([len(clip.heads[0]) for clip in clips]):,.0f}",
                f"{scores.mae:.1f}",
                f"{scores.rmse:.1f}",
                f"{scores.bias:+.1f}",
            )


def empty_rows(engine, folder, one_in):
    yield "Photographs of nobody", "Scored", "Median count", "99 in 100 are under", "Highest count"
    photographs = inria_negatives(folder / "inria", "neg")
    counts = [count(read_image(each.file), engine) for each in photographs[::one_in]]
    figures = (f"{value:.2f}" for value in np.percentile(counts, [50, 99, 100]))
    yield "INRIA's test negatives", f"{len(counts)} of {len(photographs)}", *figures


def as_markdown(table):
    heading, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([heading, "|---" * len(table[0]) + "|", *rows])


def as_figures(table):
    (subject, *headings), *rows = table
    for name, *cells in rows:
        result = "; ".join(
            f"{heading} {cell}" for heading, cell in zip(headings, cells, strict=True)
        )
        yield Figure(footage=f"{subject}: {name}", result=result)


def write_figures(path, tables):
    model = ModelFile.read(path)
    figures = tuple(figure for table in tables for figure in as_figures(table))
    replace(model, card=model.card.model_copy(update={"figures": figures})).write(path)
    if path in SHIPPED_MODELS.values():
        marker = f"<!-- {path.stem}: written by benchmarks/accuracy.py -->"
        text = "\n\n".join([marker, *map(as_markdown, tables), "<!-- end -->"])
        PAGE.write_text(
            re.sub(f"(?s){marker}.*?<!-- end -->", text, PAGE.read_text("utf-8")), "utf-8"
        )


def main(
    *,
    model: Path | None = None,
    sets: Path | None = None,
    one_in: int = 1,
    every_frame: bool = False,
    record: bool = False,
):
    options = EngineOptions(model=model, every_frame=every_frame)
    model_file = options.model_file()
    engine, mall = options.engine(model_file), public.mall(data_folder() / "mall")
    change_rows = changed_still_rows if engine.spec.architecture.tiling else changed_video_rows
    measurements = [video_rows(engine, mall), change_rows(engine, mall)]
    if sets:
        measurements.append(crowd_rows(engine, model_file.card, sets, one_in))
        measurements.append(empty_rows(engine, sets, one_in))
    tables = []
    for rows in measurements:
        tables.append(list(rows))
        print(as_markdown(tables[-1]), end="\n\n", flush=True)
    if record:
        write_figures(options.model_path(), tables)


if __name__ == "__main__":
    cyclopts.run(main)
