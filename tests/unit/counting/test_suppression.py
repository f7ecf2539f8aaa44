"""Faint density that stands alone is faded, and people are not."""

import markers
import numpy as np
import pytest
from fake_engine import SPEC, FakeEngine, density_of
from hypothesis import given
from hypothesis import strategies as st

from mopn.counting.pipeline import count_frames
from mopn.model.spec import Suppression


def blobs(*places):
    return density_of(np.array(places), markers.SIZE, stride=4)


def test_a_person_is_kept_and_a_faint_phantom_is_not():
    kept = Suppression()(blobs((100, 100)) + 0.1 * blobs((500, 300)))
    assert kept[:, :80].sum() == pytest.approx(1, abs=0.01)
    assert kept[:, 80:].sum() < 0.015


def test_someone_faint_beside_another_is_kept():
    pair = blobs((100, 100)) + 0.1 * blobs((114, 100))
    assert Suppression()(pair).sum() == pytest.approx(1.1, abs=0.01)


@given(st.integers(0, 2**32), st.floats(1e-9, 10))
def test_no_cell_gains_or_turns_negative(seed, scale):
    density = np.float32(scale * np.random.default_rng(seed).random((9, 40)) ** 8)
    kept = Suppression()(density)
    assert kept.dtype == np.float32
    assert ((kept >= 0) & (kept <= density * 1.000001)).all()


def test_it_applies_with_motion_as_without():
    spec = SPEC.model_copy(update={"suppression": Suppression(half_people=1), "every_frame": True})
    engine = FakeEngine(spec)
    frames = markers.frames([markers.picture([(320, 240)])] * 3)
    counts = [result.count for _, result in count_frames(frames, engine)]
    assert engine.decoded[-1].motion
    assert counts == pytest.approx([0.5] * 3, abs=0.01)
