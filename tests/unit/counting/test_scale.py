import numpy as np
import pytest
from footage import encode
from hypothesis import given
from hypothesis import strategies as st

import mopn
from mopn.counting.heads import find_heads
from mopn.datasets.own_footage import labelled_clip
from mopn.datasets.synthetic.plaza import Plaza
from mopn.datasets.targets import density_target
from mopn.video.frame import resize


def distant_crowd(walkers=150):
    """People of 10 to 22 pixels at 640x480."""
    return Plaza(0, (1600, 1200), walkers, stature=0.046)


def test_one_scene_gives_one_count_at_any_resolution(counter):
    picture = Plaza(0, (3840, 2160)).picture(7)
    results = [
        counter.count(resize(picture, (height * 16 // 9, height)))
        for height in (480, 720, 1080, 2160)
    ]
    assert len({result.working_size for result in results}) == 1
    assert [result.count for result in results] == pytest.approx([results[-1].count] * 4, rel=0.05)


def test_the_size_follows_the_people_not_the_pixels(counter):
    near, far = Plaza(0, (1600, 1200), 9, stature=0.7), distant_crowd()
    small, large = counter.count(near.picture(3)), counter.count(far.picture(40))
    assert small.working_size[0] < 640 < 900 < large.working_size[0]
    assert large.count == pytest.approx(len(far.heads(40)), rel=0.25)


def test_a_stream_that_starts_empty_finds_its_size_and_then_holds_it(counter, tmp_path):
    empty, crowd = distant_crowd(0).picture(0), distant_crowd().picture(40)
    video = encode(
        tmp_path / "a.avi",
        [empty] * 4 + [crowd] * 66,
        codec="mjpeg",
        prepare=lambda stream: (
            setattr(stream, "pix_fmt", "yuvj420p") or setattr(stream, "bit_rate", 10**8)
        ),
    )
    widths = [result.working_size[0] for result in counter.stream(video)]
    assert widths[0] == 640
    assert widths[-1] > 900
    assert np.count_nonzero(np.diff(widths)) == 1


def test_megapixels_overrides_it(cli, clip):
    counter = mopn.Counter(megapixels=0.11)
    results = list(counter.stream(clip, fps=1))
    assert {result.working_size for result in results} == {(384, 288)}
    rows = cli("count", clip, "--fps", 1, "--megapixels", 0.11).rows
    assert [row["count"] for row in rows] == [f"{result.count:.3f}" for result in results]
    assert cli("count", clip, "--megapixels", 640).refused("megapixels must be from", 2)


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 5))), st.floats(-3, 3))
def test_heads_come_back_from_their_density(cells, shift):
    heads = np.reshape(sorted(cells), (-1, 2)) * 20.0 + 10 + shift
    found = find_heads(density_target(heads, (160, 120), 4, 4), (320, 240)) / 2
    assert len(found) == len(heads)
    assert all(np.linalg.norm(found - head, axis=1).min() < 2 for head in heads)


def test_a_dense_patch_gives_a_head_for_each_person():
    density = np.zeros((30, 40), np.float32)
    density[:10, 30:] = 0.8
    heads = find_heads(density, (40, 30))
    assert len(heads) == 80
    assert np.histogram2d(*heads.T, bins=2)[0] == pytest.approx(np.full((2, 2), 20), abs=4)
    assert (heads[:, 0] >= 30).all()
    assert (heads[:, 1] <= 10).all()


def test_written_heads_are_on_the_people_and_read_back_as_labels(cli, clip, plaza, tmp_path):
    rows = cli("count", clip, "--fps", 1, "--heads", tmp_path / "heads.csv").rows
    heads = labelled_clip(clip, tmp_path / "heads.csv").heads
    assert {index: len(each) for index, each in heads.items()} == {
        int(row["frame"]): round(float(row["count"])) for row in rows
    }
    misses = np.linalg.norm(heads[10][:, None] - plaza.heads(1), axis=2).min(axis=1)
    assert np.median(misses) < 3
