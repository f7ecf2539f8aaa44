"""What the driver needs of wherever videos are counted."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from pathlib import Path

from mopn.batch.job import Job, Outcome

RETRIES = 2  # after a worker's death; a video that kills three is taken for the cause
DIED = f"its worker died on each of {1 + RETRIES} tries: it crashed, or ran out of memory"

Submit = Callable[[Path], Future[Outcome]]
# From a recipe and the number of videos to come. Leaving the context abandons unfinished work.
Workers = Callable[[Job, int], AbstractContextManager[Submit]]
