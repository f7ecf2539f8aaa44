"""The largest pictures that are read. A small file can state a size that fills all memory."""

from mopn.arrays import Size

MAX_VIDEO_PIXELS = 40_000_000  # 8K is 35 million
MAX_IMAGE_PIXELS = 120_000_000


def over_limit(limit: int, size: Size | None = None) -> str:
    stated = f", {size[0]}x{size[1]}," if size else ""
    return f"its picture size{stated} is over the limit of {limit // 10**6} megapixels"
