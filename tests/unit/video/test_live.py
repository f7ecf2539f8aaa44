from itertools import pairwise
from threading import Event

import numpy as np

from mopn import MopnError
from mopn.video import live
from mopn.video.frame import Frame


def test_a_dead_stream_is_retried_with_back_off_which_a_picture_resets(monkeypatch):
    pauses = []

    class Impatient(Event):
        def wait(self, seconds=None):
            pauses.append(seconds)
            if len(pauses) == 7:
                source.stop.set()
                super().wait()

    def connect():
        if len(pauses) == 6:
            yield Frame.of(np.zeros((8, 8, 3), np.uint8), 0, 0.0)
        raise MopnError("refused")

    source = live.LiveSource(connect)
    source.unattended = True
    monkeypatch.setattr(live, "Event", Impatient)
    list(source)
    *failing, after_a_picture = pauses
    assert all(earlier <= later for earlier, later in pairwise(failing))
    assert after_a_picture <= failing[0] < failing[-2] == failing[-1] == 3
