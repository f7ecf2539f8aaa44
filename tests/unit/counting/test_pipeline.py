import markers
import numpy as np
import pytest
from fake_engine import FakeEngine
from footage import save
from pipeline import results_of

from mopn.datasets.synthetic.plaza import Plaza
from mopn.video.frame import Frame, resize


def test_flow_says_how_far_things_moved_in_the_frames_pixels(fake_counter, plaza, tmp_path):
    scene = resize(plaza.picture(6), (1300, 980))
    save(tmp_path / "1.bmp", scene[:960, 12:1292])
    save(tmp_path / "2.bmp", scene[4:964, :1280])
    _, second = fake_counter.stream(tmp_path)
    assert np.median(second.flow, axis=(0, 1)) == pytest.approx((12, -4), abs=1)


def test_a_cut_or_a_new_size_starts_afresh(fake_counter, fake_engines, plaza, tmp_path):
    other = Plaza(7)
    scenes = [plaza.picture(5), plaza.picture(5.1), other.picture(5), other.picture(5.1)]
    pictures = [markers.stamped(each, people) for people, each in enumerate(scenes, 4)]
    pictures.append(resize(markers.stamped(other.picture(5.2), 8), (320, 240)))
    for number, picture in enumerate(pictures):
        save(tmp_path / f"{number}.bmp", picture)
    results = list(fake_counter.stream(tmp_path))
    assert [result.count for result in results] == [4, 5, 6, 7, 8]
    assert [result.flow is None for result in results] == [True, False, True, False, True]
    with_state = [call for call in fake_engines[0].decoded if call.state]
    assert [(call.state[0].sum(), call.prediction.density.sum()) for call in with_state] == [
        (4, 5),
        (6, 7),
    ]


def test_a_long_gap_starts_afresh():
    times = [0, 1, 4, 4.1]
    frames = [Frame.of(markers.picture(5), index, time) for index, time in enumerate(times)]
    results = results_of(frames, FakeEngine())
    assert [result.flow is None for result in results] == [True, False, True, False]


def test_each_key_frame_is_given_the_state_of_the_one_before():
    engine = FakeEngine()
    results = results_of(markers.frames(map(markers.picture, (4, 5, 6)), rate=2), engine)
    first, second, third = engine.decoded
    assert [result.count for result in results] == [4, 5, 6]
    assert (first.state, first.motion) == (None, None)
    assert second.state is first.prediction.state
    assert third.state is second.prediction.state
