"""Decoding a video track past damage, so that the frames after it keep their places."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import av
from av.container import InputContainer

from mopn.video.clock import stamp_of

if TYPE_CHECKING:
    Packet = av.Packet[av.stream.Stream]

MATROSKA_OVERHEAD = 128  # bytes between two packets; more are bytes that the reader gave up on
EVERY_STAMP = ("mov", "matroska")  # containers in which damage hides no packet unnoticed
WRAPPING, STAMPS = ("mpegts", "mpeg"), 2**33
AVI_CHUNK_HEADER = 8
LONGEST_LOSS_SECONDS = 60  # a longer gap is a pause in the recording

Place = tuple[float | None, av.VideoFrame | None]  # a timestamp, and a picture unless it is lost


class Decoding:
    """Every frame's place in a track, in order. Once it has been read, its fields say what broke.

    A gap alone is no loss, because rates vary. Frames are missed only from a sign of damage until
    the next sound key frame.
    """

    def __init__(self, container: InputContainer, stream: av.VideoStream, interval: float):
        self.damaged = 0  # packets
        self.lost = 0  # frames
        self.failure: str | None = None  # why reading stopped early
        self.reached = 0.0  # seconds, in any track, because a stated length is that of the longest
        self.next_byte: int | None = None  # where the last packet of a Matroska file ended
        self._container, self._stream, self.interval = container, stream, interval
        self.kind = container.format.name.partition(",")[0]
        self._awaited: list[float] = []  # a heap: the stamps of packets that gave no frame yet
        self._last: float | None = None  # the stamp of the frame before
        self._given_up: deque[float] = deque(maxlen=64)  # the stamps of the latest lost frames
        self._begun = False  # a captured stream may start between key frames
        self._mends_at = -math.inf  # the stamp of the key frame that ends the damage
        self._packets_vanished = False  # in this damage, so only time tells how many
        self._next_entry = 0
        self._since_break = math.inf  # packets since a break in a transport stream

    def __iter__(self) -> Iterator[Place]:
        try:
            for packet in self._container.demux():
                if packet.size:
                    if packet.pts and self.kind in WRAPPING:
                        packet.pts %= STAMPS  # FFmpeg unwraps some of those near a wrap, not all
                    self._follow_bytes(packet)
                    if packet.stream is self._stream:
                        yield from self._decode(packet)
        except av.FFmpegError as error:
            self.failure = error.strerror
        yield from self._decode(None)

    def _suspect(self) -> None:
        self._mends_at = math.inf

    def _damage(self) -> None:
        if self._begun:
            self.damaged += 1
            self._suspect()

    def _follow_bytes(self, packet: "Packet") -> None:
        if packet.pts is not None:
            end = (packet.pts + (packet.duration or 0)) * packet.time_base
            self.reached = max(self.reached, float(end))
        if self.kind == "matroska" and packet.pos is not None:
            if self.next_byte is not None and packet.pos - self.next_byte > MATROSKA_OVERHEAD:
                self._packets_vanished = True
                self._suspect()
            # Packets that share a block share its position.
            beside = sum(each.data_size for each in packet.iter_sidedata())
            self.next_byte = max(packet.pos, self.next_byte or 0) + packet.size + beside

    def _follow_avi_index(self, packet: "Packet") -> None:
        """FFmpeg numbers the chunks that it finds. The index also has those that it did not."""
        entries = self._stream.index_entries
        while self._next_entry < len(entries):
            entry = entries[self._next_entry]
            ahead = entry.pos + AVI_CHUNK_HEADER - (packet.pos or 0)
            if ahead > 0:
                return
            self._next_entry += 1
            if ahead == 0:
                packet.dts = entry.timestamp
                return
            self._begun = True
            self._damage()
            self._awaited.append(math.inf)

    def _follow_breaks(self, packet: "Packet") -> None:
        """FFmpeg marks the packet before the one in which a transport stream breaks.

        Recordings that were joined break too, but a key frame follows, and nothing is lost.
        """
        self._since_break = 0 if packet.is_corrupt else self._since_break + 1
        if self._since_break < 2:
            self._suspect()
        elif self._since_break == 2 and not packet.is_keyframe:
            self._damage()

    def _admit(self, packet: "Packet") -> None:
        stamp = None
        if self.kind == "avi":
            self._follow_avi_index(packet)
        elif packet.pts is not None:
            stamp = float(packet.pts * packet.time_base)
        if not self._begun and (packet.is_keyframe or self.kind in EVERY_STAMP):
            self._begun = True
            self._last = None if stamp is None else stamp - self.interval
        if packet.is_keyframe and self._mends_at == math.inf and stamp is not None:
            self._mends_at = stamp
        if self.kind == "mpegts":
            self._follow_breaks(packet)
        if self._begun and not packet.is_discard:
            heapq.heappush(self._awaited, math.inf if stamp is None else stamp)

    def _decode(self, packet: "Packet | None") -> Iterator[Place]:
        """None takes the frames that the decoder still holds."""
        if packet is not None:
            self._admit(packet)
            if packet.is_corrupt and self.kind != "mpegts":  # the file ends inside it
                self._damage()
                return
        try:
            pictures = self._stream.decode(packet)
        except av.FFmpegError:
            self._damage()
            return
        for number, decoded in enumerate(pictures):
            self._begun = True
            if decoded.is_corrupt:  # patched up from its neighbours, as a player shows it
                self._damage()
            decoded.time_base = self._stream.time_base
            stamp = stamp_of(decoded, self._container)
            held = len(pictures) - number - 1
            held += 0 if packet is None else self._stream.codec_context.reorder_depth
            if self._is_out_of_turn(decoded, stamp, packet):
                continue
            for missing in self._missing_before(decoded, stamp, held):
                self.lost += 1
                self._given_up.append(math.inf if missing is None else missing)
                yield missing, None
            self._last = stamp
            yield stamp, decoded

    def _is_out_of_turn(
        self, decoded: av.VideoFrame, stamp: float | None, packet: "Packet | None"
    ) -> bool:
        """A decoder that has lost a key frame gives the frames around it out of order."""
        if stamp is None:
            return False
        if decoded.key_frame and self._last is not None and stamp < self._last:
            self._given_up.clear()  # the stamps start again
        is_suspect = self.damaged and stamp < self._mends_at and not decoded.key_frame
        read = math.inf if packet is None or packet.dts is None else packet.dts * packet.time_base
        if is_suspect and stamp > read + self.interval / 2:  # earlier frames may be unread yet
            return True
        return any(abs(stamp - each) < self.interval / 4 for each in self._given_up)

    def _missing_before(
        self, decoded: av.VideoFrame, stamp: float | None, held: int
    ) -> list[float | None]:
        """`held` frames are still to come from the packets that the decoder has had."""
        awaited, passed = self._awaited, []
        if stamp is None or self.kind == "avi":  # packets can be counted, but not told apart
            count = max(0, len(awaited) - held - 1) if self._mends_at == math.inf else 0
            del awaited[: max(count + 1, len(awaited) - held)]
            return [None] * count
        while awaited and awaited[0] <= stamp:
            passed.append(heapq.heappop(awaited))
        if stamp > self._mends_at:
            self._mends_at, self._packets_vanished = -math.inf, False
            return []
        # An interlaced frame may take two packets.
        if self._packets_vanished or self.kind not in EVERY_STAMP or decoded.interlaced_frame:
            gap = 0 if self._last is None else stamp - self._last
            steps = round(gap / self.interval) if gap < LONGEST_LOSS_SECONDS else 0
            return [stamp - gap * step / steps for step in range(steps - 1, 0, -1)]
        return [each for each in passed if self._last is not None and self._last < each < stamp]
