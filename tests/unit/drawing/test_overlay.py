from dataclasses import replace

import numpy as np
import pytest
from scenes import result_with

from mopn.drawing.heat import MAX_PEOPLE_PER_SQUARE, draw_heat
from mopn.drawing.overlay import draw_overlay
from mopn.scene.readings import Reading
from mopn.video.frame import Frame


def test_every_frame_has_the_same_legend_and_it_ends_in_the_hottest_colour():
    frame = Frame.of(np.zeros((480, 640, 3), np.uint8), 0, 0.0)
    calm, packed = (
        draw_overlay(frame, Reading(result_with([(300, 100)] * people)), (640, 480), None)[
            -32:, 160:
        ]
        for people in (1, 500)
    )
    assert np.array_equal(calm, packed)
    bar = calm[16][np.ptp(calm[16], axis=1) > 40]
    hottest = draw_heat(np.zeros((1, 1, 3), np.uint8), np.float32([[MAX_PEOPLE_PER_SQUARE]]), 1)[
        0, 0
    ]
    assert len(np.unique(bar, axis=0)) > 50
    assert hottest / hottest.max() == pytest.approx(bar[-1] / bar[-1].max(), abs=0.05)


def test_a_frame_with_a_problem_shows_that_and_not_its_count():
    def banner(people, problem):
        reading = Reading(replace(result_with([(300, 100)] * people), problem=problem))
        frame = Frame.of(np.zeros((480, 640, 3), np.uint8))
        return draw_overlay(frame, reading, (640, 480), None)[-32:].tobytes()

    assert banner(0, "covered") == banner(5, "covered")
    assert len({banner(0, problem) for problem in (None, "covered", "frozen")}) == 3
