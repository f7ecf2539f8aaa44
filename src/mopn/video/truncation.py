"""Telling whether a video file was cut short. FFmpeg reads to the cut without a word."""

import os
from typing import BinaryIO

import av
from av.container import InputContainer

from mopn.video.decoding import MATROSKA_OVERHEAD, Decoding

# Containers state their length loosely, so a smaller shortfall is not called a truncation.
SLACK_SECONDS = 0.5
TS_PACKET_BYTES = (188, 192, 204)
MATROSKA_SEGMENT, MATROSKA_CUES = b"\x18\x53\x80\x67", b"\x1c\x53\xbb\x6b"


def _matroska_is_cut(file: BinaryIO, size: int, read_up_to: int) -> bool:
    before, found, after = file.read(256).partition(MATROSKA_SEGMENT)
    length = 9 - int.from_bytes(after[:1]).bit_length()  # its first set bit marks a number's length
    unknown = (1 << 7 * length) - 1
    if (stated := int.from_bytes(after[:length]) & unknown) != unknown:
        return size < len(before + found) + length + stated
    file.seek(read_up_to)  # a live recording states no size, but may end with part of a packet
    return size - read_up_to > MATROSKA_OVERHEAD and MATROSKA_CUES not in file.read(256)


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    """Whether its chain of boxes breaks off. What phones add after the last box is no break."""
    start, fragmented = 0, False
    while start + 8 <= size:
        file.seek(start)
        header = file.read(16)
        length, name = int.from_bytes(header[:4]), header[4:8]
        length = {0: size - start, 1: int.from_bytes(header[8:])}.get(length, length)
        if length < 8 or not name.strip().isalnum():
            return fragmented
        if start + length > size:
            return name in (b"mdat", b"moof")
        start, fragmented = start + length, fragmented or name == b"moof"
    return False


def truncation(
    file: BinaryIO, container: InputContainer, stream: av.VideoStream, read: Decoding
) -> str | None:
    """How a file that has been read to its end is cut short, if it is."""
    size, stated = os.fstat(file.fileno()).st_size, (container.duration or 0) / av.time_base
    is_cut = False
    if read.kind == "mpegts":  # it states no length
        stated, is_cut = 0, all(size % packet for packet in TS_PACKET_BYTES)
    elif read.kind == "matroska":
        is_cut = _matroska_is_cut(file, size, read.next_byte or 0)
    elif read.kind == "mov":
        is_cut = _mp4_is_cut(file, size)
    elif read.kind == "avi":  # FFmpeg shortens its duration to fit the file's size
        stated = float(stream.frames * (stream.time_base or 0))
        is_cut = size < int.from_bytes(file.read(8)[4:], "little") < 2**32 - 1
    if 0 < read.reached < stated - max(SLACK_SECONDS, 2 * read.interval):
        return f"it ends at {read.reached:.1f} s of {stated:.1f} s"
    return "its end is cut off" if is_cut else None
