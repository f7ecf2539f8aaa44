"""The engine behind `--device cuda`. Where there is no GPU, its tensors stay on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from footage import texture
from paths import FROZEN_MODEL

import mopn
from mopn.engines.torch import GPU_BATCH, TorchEngine
from mopn.model.file import ModelFile


@pytest.fixture
def gpu(monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.nn.Module, "cuda", lambda network: network)


def batch_sizes(engine):
    sizes = []
    engine._network.extractor.register_forward_pre_hook(lambda _, given: sizes.append(len(*given)))
    return sizes


def test_waiting_pictures_of_one_size_run_together_and_each_gets_its_own_features(gpu):
    engine, alone = (TorchEngine.on_gpu(ModelFile.read(FROZEN_MODEL)) for _ in range(2))
    pictures = [texture(seed, (64, 64)) for seed in range(GPU_BATCH + 2)] + [texture(0, (96, 64))]
    sizes, waiting = batch_sizes(engine), [engine.extract(picture) for picture in pictures]
    engine.extract(pictures[0])  # abandoned, so never run
    for picture, features in zip(pictures, waiting, strict=True):
        expected = alone.feature_maps(alone.extract(picture)())
        np.testing.assert_allclose(engine.feature_maps(features())[0], expected[0], atol=0.02)
    assert sizes == [GPU_BATCH, 2, 1]


def test_streams_that_share_the_gpu_count_as_on_the_cpu(gpu, frozen_counter, clip):
    on_gpu, rates = mopn.Counter(FROZEN_MODEL, device="cuda"), [None, 2]

    def counts(by, fps):
        return [result.count for result in by.stream(clip, fps=fps)]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(counts, [on_gpu] * 2, rates))
    assert together == [pytest.approx(counts(frozen_counter, fps), rel=0.01) for fps in rates]


def test_a_missing_gpu_is_named(cli, clip, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert cli("count", clip, "--model", FROZEN_MODEL, "--device", "cuda").refused(
        "torch finds no GPU"
    )
    with pytest.raises(mopn.MopnError, match="cpu or cuda"):
        mopn.Counter(device="tpu")
