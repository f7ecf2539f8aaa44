import numpy as np
import pytest
from scenes import SIZE, result_with

from mopn.drawing.heat import MAX_PEOPLE_PER_SQUARE, draw_banner, draw_heat, fitted_top


def test_a_colour_means_the_same_in_every_frame():
    picture, density = np.zeros((64, 64, 3), np.uint8), np.zeros((16, 16), np.float32)
    density[2:5, 2:5] = 0.05
    calm = draw_heat(picture, density, 16**2)
    density[12, 12] = 9
    assert calm[12, 12].any()
    assert (draw_heat(picture, density, 16**2)[:24] == calm[:24]).all()


@pytest.mark.parametrize("people", [2_000, 5_000, 30_000, 200_000])
def test_a_dense_crowd_is_not_solid_red_and_shows_where_it_is_densest(people):
    across, down = np.random.default_rng(0).random((2, 2000))
    far_is_denser = np.column_stack([across, 1 - np.sqrt(down)]) * SIZE
    density = result_with(far_is_denser).density * (people / 2000)
    black = np.zeros((480, 640, 3), np.uint8)
    red, green, _ = draw_heat(black, density, 16**2, fitted_top(density, SIZE)).T.astype(int)
    assert (red > 3 * green).mean() < 0.25
    assert red[:, :100].mean() > red[:, -100:].mean() + 30


def test_a_usual_crowd_has_the_scale_of_video():
    assert fitted_top(result_with([(300, 100)] * 3).density, SIZE) == MAX_PEOPLE_PER_SQUARE
    assert fitted_top(result_with([]).density, SIZE) == MAX_PEOPLE_PER_SQUARE


@pytest.mark.parametrize("width", [200, 640, 2000])
def test_a_banner_keeps_its_whole_legend_beside_a_long_text(width):
    picture = np.zeros((100, width, 3), np.uint8)
    draw_banner(picture, "12,345 people (10,000 to 15,000)", 16, 1000)
    last_column = picture[:, np.flatnonzero(picture.any(axis=(0, 2)))[-1]]
    assert (last_column == 255).all(axis=1).sum() == 16  # the right side of the square
