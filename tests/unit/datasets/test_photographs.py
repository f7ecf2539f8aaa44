"""Heads and heights from sets that were labelled for other tasks."""

import layouts
import numpy as np
import pytest

from mopn.datasets import photographs
from mopn.datasets.photographs import Box


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    layouts.photograph_sets(folder := tmp_path_factory.mktemp("sets"))
    return folder


def people(photograph):
    return np.column_stack([photograph.heads, photograph.heights_px]).round(1).tolist()


def test_coco_places_faces_and_backs_and_leaves_out_restricted_pictures(root):
    (photograph,) = photographs.coco(root / "coco")
    assert people(photograph) == [[75, 20, 100], [120, 36, 88]]
    assert photograph.ignored == [Box(0, 80, 50, 30)]
    assert len(photograph.outlines) == 1


def test_voc_places_only_people_who_stand(root):
    nobody, standing, lying = photographs.pascal_voc(root / "voc2012")
    assert (nobody.is_empty, people(standing), lying.is_empty) == (True, [[75, 20, 100]], False)
    assert (people(lying), lying.ignored) == ([], [Box(10, 60, 100, 30)])


def test_hard_hat_takes_heads_and_helmets_but_not_bodies(root):
    (photograph,) = photographs.hard_hat(root / "hard-hat")
    assert people(photograph) == [[40, 30, 72], [120, 60, 144]]


def test_hit_uav_and_caviar(root):
    (thermal,) = photographs.hit_uav(root / "hit-uav")
    (lobby,) = photographs.caviar(root / "caviar")
    assert (people(thermal), lobby.file.name, people(lobby)) == (
        [[75, 20, 100]],
        "1.jpg",
        [[80, 48, 56]],
    )
