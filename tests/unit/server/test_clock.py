from types import SimpleNamespace

import pytest

from mopn.server import clock

NOW, YEAR = 1_800_000_000, 365 * 86_400


@pytest.fixture
def ask(monkeypatch):
    """Asks a new clock at some seconds after its start, with the system's off by `error`."""
    system = SimpleNamespace(time=lambda: NOW, monotonic=lambda: 0)
    monkeypatch.setattr(clock, "time", system)
    steady = clock.SteadyClock()

    def at(seconds, error):
        system.time, system.monotonic = lambda: NOW + seconds + error, lambda: seconds
        return steady.now() - NOW

    return at


@pytest.mark.parametrize("jump", [YEAR, -YEAR, 3600, -5])
def test_a_jump_is_followed_only_if_it_lasts(ask, jump):
    moments = [(1, jump), (29, jump), (30, 0), (40, jump), (69, jump)]
    assert [ask(*moment) for moment in moments] == [1, 29, 30, 40, 69]
    assert [ask(70, jump), ask(71, jump), ask(72, 0)] == [70 + jump, 71 + jump, 72 + jump]


def test_drift_is_followed_at_once(ask):
    assert [ask(100 * n, n) for n in range(1, 5)] == [101, 202, 303, 404]
