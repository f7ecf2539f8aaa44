import numpy as np

from mopn.drawing.heat import draw_heat


def test_a_colour_means_the_same_in_every_frame():
    picture, density = np.zeros((64, 64, 3), np.uint8), np.zeros((16, 16), np.float32)
    density[2:5, 2:5] = 0.05
    calm = draw_heat(picture, density, 16**2)
    density[12, 12] = 9
    assert calm[12, 12].any()
    assert (draw_heat(picture, density, 16**2)[:32] == calm[:32]).all()
