"""Counting frames that are in memory."""

from mopn.counting.pipeline import count_frames


def results_of(frames, engine, **options):
    return [result for _, result in count_frames(frames, engine, **options)]


def keys(results):
    """The indices of the key frames."""
    return [result.frame for result in results if result.is_key]
