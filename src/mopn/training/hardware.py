"""Setting up the device that trains, and keeping it supplied with batches."""

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, TypeVar

import cv2
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, Dataset

T = TypeVar("T")

MAX_LOADERS = 8  # processes that make batches for one GPU
# From glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3


def start_accelerator() -> Accelerator:
    """Takes a GPU where there is one, and joins any other processes of `accelerate launch`."""
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is mapped afresh, and page faults take a quarter of a step.
        for limit in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(limit, 2**31 - 1)
    cv2.setNumThreads(1)  # its pool would fight torch's over crops too small to gain from it
    return Accelerator(cpu=not torch.cuda.is_available())


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native here. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """A context in which layers compute in bf16, where that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bf16(device))


class _BySteps(Dataset[T], Generic[T]):
    """A data set whose items are whole batches, numbered by step."""

    def __init__(self, make: Callable[[int], T]):
        self._make = make

    def __getitem__(self, step: int) -> T:
        return self._make(step)


def prefetch_batches(
    make: Callable[..., T], first_step: int, accelerator: Accelerator
) -> Iterator[T]:
    """Yields this process's batches without end. Any spare cores make them in advance."""
    own = partial(make, process=accelerator.process_index, processes=accelerator.num_processes)
    cores = os.cpu_count() or 1
    if accelerator.device.type == "cuda":
        workers = min(max(cores // torch.cuda.device_count() - 1, 0), MAX_LOADERS)
    else:
        workers = int(cores // accelerator.num_processes > torch.get_num_threads())
    steps = range(first_step, sys.maxsize)
    return iter(DataLoader(_BySteps(own), batch_size=None, sampler=steps, num_workers=workers))
