"""The pools of random shots."""

from mopn.datasets.synthetic.plaza import DEMO_SEED
from mopn.training.data import pools


def test_training_never_renders_the_demos_scene(monkeypatch):
    class Lowest:
        def integers(self, low, high):
            return low

        def uniform(self, low, high):
            return low

    seeds, real = [], pools.Plaza
    monkeypatch.setattr(pools, "Plaza", lambda seed, *rest: seeds.append(seed) or real(seed, *rest))
    pools.RenderedScenes().draw(Lowest(), None, 64, 1)
    assert seeds[0] > DEMO_SEED
