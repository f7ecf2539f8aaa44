import markers
import numpy as np
import pytest
from footage import save
from PIL import Image

import mopn


def test_a_path_a_pil_image_and_an_array_count_the_same(fake_counter, tmp_path):
    picture = markers.picture(5)
    path = save(tmp_path / "a.png", picture)
    opaque = np.dstack([picture, np.full_like(picture[..., 0], 255)])
    forms = [path, str(path), Image.fromarray(picture), picture, opaque, np.asfortranarray(picture)]
    first, *others = (fake_counter.count(form) for form in forms)
    assert first.count == 5
    assert all(np.array_equal(other.density, first.density) for other in others)


@pytest.mark.parametrize("array", [np.zeros((3, 8, 8), "u1"), np.zeros((0, 8, 3), "u1"), None])
def test_a_wrong_array_is_refused(fake_counter, array):
    with pytest.raises(mopn.MopnError, match="RGB or RGBA array"):
        fake_counter.count(array)
