"""Running a generator ahead of its consumer."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_END: Any = object()


def prefetch(items: Iterable[T], depth: Callable[[T], int]) -> Generator[T, None, None]:
    """Yield `items`, which another thread produces up to `depth(latest item)` ahead.

    An error is raised in its turn, after the items before it.
    """
    iterator = iter(items)
    worker = ThreadPoolExecutor(1, "mopn-prefetch")
    try:
        queue = deque([worker.submit(next, iterator, _END)])
        while (item := queue.popleft().result()) is not _END:
            queue.extend(
                worker.submit(next, iterator, _END) for _ in range(len(queue), depth(item))
            )
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
