"""The frames that a camera offers for labelling."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import result_with

from mopn.server.cameras.labelling import Labelling
from mopn.video.frame import Frame


def test_the_server_offers_only_key_frames_for_labelling(plaza, tmp_path):
    labelling, frame = Labelling(tmp_path), Frame.of(plaza.picture(5))
    labelling.offer(frame, replace(result_with([(100, 100)]), is_key=False))
    labelling.offer(frame, result_with([(300, 200)]))
    (heads,) = labelling.suggestions().values()
    assert heads == pytest.approx(np.array([[300, 200]]), abs=1)
