import pytest

from mopn.video.patience import Patience


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ([], 65),
        ([0, 0.01, 0.02], 65),  # a slow camera may begin with a burst
        ([0, 0.2], 7),
        ([n / 1000 for n in range(30)], 7),
        ([n * 10 for n in range(5)], 25),
        ([n * 60 for n in range(5)], 65),
        ([0, *(3600 + n / 25 for n in range(30))], 7),  # a step in its clock is forgotten
    ],
)
def test_the_wait_for_a_picture_follows_the_cameras_rate(times, seconds):
    patience = Patience()
    for time in times:
        patience.note_frame(time)
    assert patience.seconds == seconds
