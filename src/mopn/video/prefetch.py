"""Running a generator ahead of its consumer."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_END: Any = object()


def prefetch(items: Iterable[T], depth: int) -> Generator[T, None, None]:
    """`items`, made in another thread at most `depth` ahead. An error arrives in its turn."""
    if not depth:
        yield from items
        return
    iterator = iter(items)
    worker = ThreadPoolExecutor(1, "mopn-prefetch")
    try:
        queue = deque(worker.submit(next, iterator, _END) for _ in range(depth))
        while (item := queue.popleft().result()) is not _END:
            queue.append(worker.submit(next, iterator, _END))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
