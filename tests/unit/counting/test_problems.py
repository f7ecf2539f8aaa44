from functools import cache
from itertools import groupby

import cv2
import numpy as np
import pytest
from faults import (
    behind_a_hand,
    blurred,
    covered,
    dimmed,
    noisy,
    paved,
    under_infrared,
    walkers,
    with_clock,
)
from footage import barred, decode, encode, texture
from scenes import result_of

from mopn.counting.problems import ProblemDetector
from mopn.datasets.synthetic.plaza import Plaza
from mopn.video.frame import Frame

RATE = 2
BUSY = Plaza(0)
EMPTY = Plaza(0, people=0).picture(0)


@cache
def busy(step):
    return BUSY.picture(6 + step / RATE)


def usual(steps=6):
    return [busy(step) for step in range(steps)]


def marked(pictures, people=lambda _step: 20, rate=RATE):
    """The results of key frames, each with so many people spread evenly."""
    detector = ProblemDetector()
    results = []
    for step, picture in enumerate(pictures):
        time = step / rate if rate else None
        density = np.full((60, 80), people(step) / 4800, np.float32)
        results.append(detector.mark(Frame.of(picture, step, time), result_of(density, step, time)))
    return results


def problems(*arguments, **more):
    """Each run of frames with one problem, and its length."""
    names = [result.problem for result in marked(*arguments, **more)]
    return [(problem, len(list(run))) for problem, run in groupby(names)]


def raises_nothing(*arguments, **more):
    return {problem for problem, _ in problems(*arguments, **more)} == {None}


COVERS = {
    "black": lambda picture, _: covered(picture),
    "white": lambda picture, _: covered(picture, (255, 255, 255)),
    "as bright as the scene": lambda picture, _: covered(picture, picture.mean(axis=(0, 1))),
    "green and noisy": lambda picture, step: noisy(covered(picture, (40, 160, 60)), step, 10),
    "a hand": lambda picture, step: noisy(behind_a_hand(picture), step),
    "a cloth that leaks": lambda picture, step: noisy(dimmed(picture, 0.02), step, 2),
    "under a clock": lambda picture, step: with_clock(covered(picture, (20, 20, 20)), step),
}


@pytest.mark.parametrize("cover", COVERS.values(), ids=COVERS)
def test_a_cover_is_found_at_once_and_also_from_the_first_frame(cover):
    hidden = [cover(busy(step), step) for step in range(3)]
    assert problems(hidden + usual() + hidden + usual(2)) == [
        ("covered", 3),
        (None, 6),
        ("covered", 3),
        (None, 2),
    ]


def test_a_cover_is_found_between_black_bars():
    pictures = [barred(each, 100, 0) for each in [*usual(), covered(busy(6), (128, 128, 128))]]
    assert problems(pictures) == [(None, 6), ("covered", 1)]


def test_a_cover_is_found_after_a_frame_that_shows_neither_it_nor_the_view():
    arriving = covered(texture(0, (640, 480), blur=6), (128, 128, 128), share=0.7)
    assert marked([*usual(), arriving, covered(arriving, (128, 128, 128))])[-1].problem == "covered"


@pytest.mark.parametrize("share", [0.6, 0.87])
def test_a_cover_over_most_of_the_view_stays_one(share):
    hidden = [covered(busy(step % 8), (40, 40, 40), share) for step in range(20)]
    assert problems(usual() + hidden + usual(1), rate=0.5)[1:] == [("covered", 20), (None, 1)]


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (lambda picture, step: covered(picture, share=0.25 + step / 20), "covered"),
        (lambda picture, step: blurred(picture, 1.2 + step / 10), "blurred"),
    ],
)
def test_a_fault_that_comes_slowly_is_in_doubt_and_then_an_outage(fault, problem):
    results = marked(usual() + [fault(busy(step), step) for step in range(16)])[6:]
    assert [sight for sight, _ in groupby(each.sight for each in results)] == ["doubtful", "lost"]
    assert results[-1].problem == problem


def test_a_flash_marks_its_row_and_is_no_outage():
    results = marked([*usual(), covered(busy(6), (255, 255, 255)), busy(7)])
    assert [(each.problem, each.sight) for each in results[-2:]] == [
        ("covered", "doubtful"),
        (None, "clear"),
    ]


def test_a_doubt_that_comes_to_nothing_ends():
    hidden = [covered(busy(step % 8), share=0.25) for step in range(14)]
    results = marked(usual() + hidden, rate=0.5)[6:]
    assert [sight for sight, _ in groupby(each.sight for each in results)] == ["doubtful", "clear"]


@pytest.mark.parametrize(("pixels", "noise"), [(3, 0), (3, 4), (8, 2)])
def test_a_blur_is_found_and_is_not_learned(pixels, noise):
    soft = [noisy(blurred(busy(step), pixels), step, noise) for step in range(8)] * 3
    assert problems(usual() + soft + usual(2), rate=0.5) == [(None, 6), ("blurred", 24), (None, 2)]


def test_a_soft_lens_is_no_blur_even_after_a_cut_from_a_sharp_one():
    other = Plaza(1)
    soft = [blurred(other.picture(6 + step / RATE)) for step in range(8)]
    assert raises_nothing(soft)
    assert raises_nothing(usual() + soft + usual())


def test_dusk_and_a_lamp_are_no_problem():
    dusk = [noisy(dimmed(busy(step % 8), max(1 - step / 12, 0.1)), step, 2) for step in range(16)]
    assert raises_nothing(usual() + dusk + usual(2) + dusk[-2:])


@pytest.mark.parametrize(
    "at_night", [under_infrared, lambda picture: blurred(dimmed(picture, 0.9))]
)
def test_a_camera_that_is_softer_once_the_lights_are_off_is_not_blurred(at_night):
    day = [paved(walkers(step)) for step in range(8)]
    night = [noisy(at_night(each), step) for step, each in enumerate(day * 2)]
    results = marked([*day, dimmed(day[0], 0.3), *night, *day[:2]])
    assert {result.sight for result in results} == {"clear"}


def test_a_blur_is_found_in_the_new_light_and_outlasts_the_next():
    dim = [dimmed(busy(step % 8), 0.6) for step in range(14)]
    soft = [blurred(each) for each in dim[:4] + usual(4)]
    assert problems(usual() + dim + soft) == [(None, 20), ("blurred", 8)]


def test_mist_on_the_lens_is_no_change_of_light():
    misted = [blurred(dimmed(each, 0.6) + 100, 4) for each in usual()]
    assert problems(usual() + misted) == [(None, 6), ("blurred", 6)]


def test_the_end_of_a_nights_noise_is_no_blur():
    night = [noisy(EMPTY, step, 12) for step in range(12)]
    assert raises_nothing(night + [noisy(EMPTY, step, 1) for step in range(4)], rate=0.5)


def test_a_crowd_that_fills_the_view_is_no_problem():
    dense = Plaza(0, people=700)
    crowd = [dense.picture(6 + step / RATE) for step in range(3)] * 2
    assert raises_nothing([EMPTY] * 6 + crowd + [EMPTY] * 3)


def test_a_bare_floor_that_people_leave_is_no_cover():
    floor = covered(EMPTY, (150, 150, 150))
    somebody = cv2.circle(floor.copy(), (320, 240), 30, (20, 20, 20), cv2.FILLED)
    assert raises_nothing([somebody] * 6 + [floor] * 6)


def test_images_without_times_are_judged_only_if_they_show_one_view():
    photographs = [covered(EMPTY), busy(0), blurred(busy(0)), Plaza(1).picture(6), covered(EMPTY)]
    assert raises_nothing(photographs, rate=None)
    assert problems([*usual(), covered(EMPTY)], rate=None) == [(None, 6), ("covered", 1)]


@pytest.mark.parametrize(
    "settings",
    [
        None,
        {"preset": "ultrafast", "tune": "zerolatency", "g": "4"},
        {"preset": "ultrafast", "g": "8", "b": "200k"},
    ],
)
def test_people_who_stop_dead_are_frozen_even_under_a_clock_and_encoded_again(settings, tmp_path):
    pictures = usual() + [busy(6)] * 27 + [busy(7)]
    pictures = [with_clock(each, step / RATE) for step, each in enumerate(pictures)]
    if settings:
        video = encode(tmp_path / "a.mp4", pictures, rate=RATE, settings=settings)
        pictures = [picture for _, picture in decode(video)]
    assert problems(pictures) == [(None, 26), ("frozen", 7), (None, 1)]
    assert {each.sight for each in marked(pictures[:26])[7:]} == {"doubtful"}


def test_a_freeze_outlasts_every_digit_of_a_clock():
    frozen = [with_clock(busy(6), step if step < 8 else 4321 * step) for step in range(16)]
    assert problems([with_clock(each, 0) for each in usual()] + frozen, rate=0.5)[-1] == (
        "frozen",
        11,
    )


def test_an_empty_scene_is_frozen_when_its_noise_stops():
    alive = [noisy(EMPTY, step) for step in range(8)]
    pictures = alive + alive[-1:] * 16 + alive[:1]
    assert problems(pictures, lambda _: 0, rate=0.5) == [(None, 22), ("frozen", 2), (None, 1)]


@pytest.mark.parametrize(
    ("pictures", "people"),
    [
        (lambda: [busy(0)] * 24, lambda _: 20),
        (lambda: usual() + [EMPTY] * 24, lambda step: 20 if step < 6 else 3),
        (lambda: [EMPTY] * 6 + [Plaza(1).picture(6)] * 24, lambda _: 20),
        (lambda: usual() + [noisy(busy(6), step) for step in range(24)], lambda _: 20),
        (lambda: usual() + [busy(6)] * 24, lambda _: 2),
        (lambda: [dimmed(EMPTY, max(1 - step / 12, 0.3)) for step in range(30)], lambda _: 4),
    ],
    ids=["a still", "all have left", "a cut to a still", "noise", "two keep still", "dusk"],
)
def test_a_quiet_scene_is_not_frozen(pictures, people):
    assert raises_nothing(pictures(), people, rate=0.5)


def test_an_audience_that_somebody_has_walked_past_is_not_frozen():
    passing = [
        cv2.rectangle(busy(0).copy(), (left, 200), (left + 50, 340), (20, 20, 20), cv2.FILLED)
        for left in range(400, 640, 40)
    ]
    assert raises_nothing(passing + [busy(0)] * 24, lambda _: 100)


def test_a_camera_that_returns_at_another_size_is_judged_afresh():
    small = [cv2.resize(each, (160, 120), interpolation=cv2.INTER_AREA) for each in usual()]
    assert raises_nothing(usual() + small)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2)])
def test_a_frame_of_any_shape_can_be_judged(size):
    assert problems([np.zeros((*size[::-1], 3), np.uint8)] * 2) == [("covered", 2)]
