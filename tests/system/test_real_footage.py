"""The default model and the loaders, on footage that other people recorded and labelled."""

import shutil

import numpy as np
import pytest

import mopn
from mopn import MopnError
from mopn.annotations.policy import LabelPolicy
from mopn.annotations.reading import read_annotations
from mopn.arrays import size_of, within
from mopn.datasets import public
from mopn.datasets.clips import frame_count, frames_seen, inside
from mopn.datasets.folders import matlab_points, read_matlab
from mopn.datasets.own_footage import labelled_clip
from mopn.model.file import ModelFile
from mopn.video.images import read_image
from mopn.video.source import frames_at


def people(clips):
    return np.array([len(heads) for clip in clips for heads in clip.heads.values()])


def test_counts_rise_and_fall_with_the_crowd_in_pets(counter, real_data):
    frames = np.loadtxt(real_data / "pets2009/S2L2.gt.txt", delimiter=",", usecols=0).astype(int)
    truth = np.bincount(frames - 1)
    counts = np.array([result.count for result in counter.stream(real_data / "pets2009/S2L2.mp4")])
    assert np.corrcoef(counts, truth)[0, 1] >= 0.8
    assert np.abs(counts - truth).mean() <= 0.3 * truth.mean()


def test_counts_follow_mall_which_the_model_never_saw(counter, real_data):
    mall = public.mall(real_data / "mall")
    assert (frame_count(mall.train), frame_count(mall.test)) == (800, 1200)
    assert people([*mall.train, *mall.test]).sum() == 62_315
    assert frames_seen(ModelFile.read().card, [*mall.train, *mall.test]) == 0
    results = list(zip(counter.stream(real_data / "mall/frames"), people(mall.train), strict=False))
    counts, truth = np.array([(result.count, true) for result, true in results]).T
    assert np.corrcoef(counts, truth)[0, 1] >= 0.8
    assert np.abs(counts - truth).mean() <= 0.2 * truth.mean()
    assert all(result.flow is not None for result, _ in results[1:])


def test_every_twentieth_frame_of_mall_gets_the_count_that_it_gets_alone(real_data, tmp_path):
    files = [
        shutil.copy(each, tmp_path) for each in sorted(real_data.glob("mall/frames/*"))[:400:20]
    ]
    counter = mopn.Counter("fast", megapixels=0.3)
    alone = [counter.count(file).count for file in files]
    assert [result.count for result in counter.stream(tmp_path)] == pytest.approx(alone, rel=0.01)


def test_a_mark_in_malls_black_bar_changes_no_count(counter, real_data):
    picture = read_image(real_data / "mall/frames/seq_000801.jpg")
    marked = picture.copy()
    marked[2:10, 300:304] = 255
    assert counter.count(marked).count == pytest.approx(counter.count(picture).count, rel=0.01)


@pytest.mark.parametrize("quarter_turns", [1, 2])
def test_a_turned_crowd_of_small_people_is_set_upright(counter, real_data, quarter_turns):
    (frame,) = frames_at(real_data / "pets2009/S2L2.mp4", [0])
    picture = frame.picture(frame.size)
    turned = counter.count(np.rot90(picture, quarter_turns))
    assert turned.count == pytest.approx(counter.count(picture).count, rel=0.05)


def test_unrelated_photographs_are_each_counted_alone(counter, real_data):
    results = list(counter.stream(real_data / "ucf_cc_50"))
    assert [result.flow for result in results] == [None] * 50


def test_ucsd_labels_give_the_counts_that_its_makers_published(real_data):
    folder = real_data / "ucsd/original/vidf-cvpr"
    roi = read_matlab(folder / "vidf1_33_roi_mainwalkway.mat", "roi", "mask")
    frames = read_matlab(folder / "vidf1_33_000_frame_full.mat", "fgt", "frame")
    ours = [len(inside(within(matlab_points(each["loc"]), size_of(roi)), roi)) for each in frames]
    assert (
        ours
        == sum(read_matlab(folder / "vidf1_33_000_count_roi_mainwalkway.mat", "count")).tolist()
    )


def test_the_card_knows_which_ucsd_clips_it_saw_and_that_it_saw_no_ucf_image(real_data):
    card, ucsd = ModelFile.read().card, public.ucsd(real_data / "ucsd/clips")
    assert (frames_seen(card, ucsd.train), frames_seen(card, ucsd.test)) == (400, 0)
    assert frames_seen(card, public.ucf_cc_50(real_data / "ucf_cc_50", 3).test) == 0


@pytest.mark.parametrize(
    ("file", "annotations", "first"),
    [
        ("cvat/task/train.xml", 6, (2, 3, 4, 2)),
        ("cvat/project/annotations.xml", 18, (2, 3, 4, 2)),
        ("cvat/video/annotations.xml", 5, (6.5, 4.5, 7, 1)),
        ("coco/coco_instances/annotations/instances_train.json", 1, (3.5, 2.5, 3, 1)),
        ("coco/coco_person_keypoints/annotations/person_keypoints_val.json", 2, (0.5, 1, 1, 2)),
        ("label-studio/data.json", 4, (0.398, 0.740, 0.038, 0.046)),
        ("label-studio/data_keypoints.json", 4, (0.644, 0.393, 0, 0)),
        ("via/unit_test_annotation1.csv", 12, (252, 190, 54, 52)),
        ("via/unit_test_annotation2.json", 12, (252, 190, 54, 52)),
        ("yolo", 4, (0.133, 0.3, 0.267, 0.2)),
    ],
)
def test_the_tools_own_exports_are_read(real_data, file, annotations, first):
    read = read_annotations(real_data / "label-exports" / file)
    assert (len(read), read[0].shape) == (annotations, pytest.approx(first, abs=1e-3))


def test_pictures_of_one_name_in_two_subsets_are_not_added_up(real_data, tmp_path):
    project = real_data / "label-exports/cvat/project"
    images = shutil.copytree(project / "images/Train", tmp_path / "images")
    with pytest.raises(MopnError, match="name the same frame"):
        labelled_clip(images, project / "annotations.xml", LabelPolicy("label1", "head"))
