"""Labels follow their people through cropping, moving and pasting."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mopn.arrays import as_points
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.cutouts import Cutout
from mopn.training.data.photometric import Greyed
from mopn.training.data.shots import View, animate, mirrored, random_crop

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def dotted(side):
    """White dots on black, each labelled."""
    heads = as_points(np.mgrid[20:side:40, 20:side:40].reshape(2, -1).T) + 0.5
    picture = np.zeros((side, side, 3), np.uint8)
    for x, y in heads.astype(int).tolist():
        cv2.circle(picture, (x, y), 4, (255, 255, 255), -1)
    return View(picture, heads)


def brightness_at_heads(shot):
    return np.concatenate([view.picture[*view.heads.astype(int).T[::-1], 0] for view in shot])


@given(rngs, st.floats(0.4, 2.5))
def test_heads_stay_on_their_people_when_cut_scaled_and_mirrored(rng, scale):
    shot = random_crop([dotted(200)], rng, 128, np.array([scale, 1.2 * scale]))
    assert shot[0].picture.shape == (128, 128, 3)
    assert brightness_at_heads([shot[0], mirrored(shot[0])]).min() > 200


@given(rngs)
def test_a_moved_still_carries_its_heads_along(rng):
    shot = animate(dotted(256), rng, length=5)
    assert not np.array_equal(shot[0].picture, shot[-1].picture)
    assert (brightness_at_heads(shot) > 200).mean() > 0.9  # a mirrored patch may halve a dot


def test_pasted_people_are_labelled_where_they_land():
    class Black:
        def draw(self, rng, store, side, length):
            return [View(np.zeros((side, side, 3), np.uint8), as_points([])) for _ in range(length)]

    person = Cutout(
        np.full((60, 20, 3), 255, np.uint8), np.full((60, 20), 255, np.uint8), as_points([10, 6])
    )
    pasted, rng = CopyPaste(Black(), [person], chance=1, max_people=30), np.random.default_rng(0)
    views = [view for _ in range(40) for view in pasted.draw(rng, None, 128, 3)]
    assert len(brightness := brightness_at_heads(views)) > len(views)
    assert brightness.min() > 30


class OnePerson:
    """A red scene, with someone whose head is high up and who reaches to the bottom."""

    def draw(self, rng, store, side, length):
        picture = np.full((side, side, 3), (255, 0, 0), np.uint8)
        return [View(picture, as_points([(side / 2, side / 4)]), np.array([side * 1.2]))]


def test_someone_whose_head_is_hidden_keeps_their_label_while_their_body_shows():
    thing = Cutout(np.zeros((30, 30, 3), np.uint8), np.full((30, 30), 255, np.uint8), as_points([]))

    def people_left(body_points):
        pasted = CopyPaste(OnePerson(), [thing], 1, 8, (20, 24), body_points)
        shots = (pasted.draw(np.random.default_rng(seed), None, 96, 1) for seed in range(150))
        return sum(len(view.heads) for (view,) in shots)

    assert people_left((0,)) < 145 < people_left((0, 0.3, 0.55))


def test_a_greyed_shot_has_no_colour_and_keeps_its_labels():
    (view,) = Greyed(OnePerson()).draw(np.random.default_rng(0), None, 64, 1)
    assert np.unique(view.picture).tolist() == [76]
    assert view.heads.tolist() == [[32, 16]]
