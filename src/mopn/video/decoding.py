"""Decoding a video track past damage, so that the frames after it keep their indices and times."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import av
from av.container import InputContainer

if TYPE_CHECKING:
    Packet = av.Packet[av.stream.Stream]

ASSUMED_RATE = 25  # frames a second: what players assume of a stream that states no rate
MATROSKA_OVERHEAD = 128  # bytes between two packets; more are bytes that the demuxer gave up on
AVI_CHUNK_HEADER = 8  # bytes
MPEG_TIMESTAMP_PERIOD = 2**33  # ticks, after which timestamps wrap
WRAPPING_CONTAINERS = ("mpegts", "mpeg")
ACCOUNTED_CONTAINERS = ("mov", "matroska")  # damage hides none of their packets unnoticed
LONGEST_LOSS_SECONDS = 60  # a longer gap is a pause in the recording
RESTART_SECONDS = 1  # a timestamp further behind begins a new recording; a nearer one is just late

DecodedFrame = tuple[float | None, av.VideoFrame | None]  # timestamp in seconds, and picture


class Clock:
    """Turns timestamps, which may be missing or start again, into seconds since the first frame."""

    def __init__(self, rate: float):
        self._interval = 1 / rate
        self._origin: float | None = None  # the timestamp that stands for time 0
        self._now = -self._interval

    def read(self, stamp: float | None, waited: float = 0) -> float:
        """The time of the next frame. If its timestamp does not advance, that is one frame on.

        For a camera, it is at least the seconds `waited` since the last frame.
        """
        if stamp is not None and self._origin is not None and stamp - self._origin > self._now:
            self._now = stamp - self._origin
            return self._now
        self._now += max(self._interval, waited)
        if stamp is not None and (
            self._origin is None or stamp - self._origin < self._now - RESTART_SECONDS
        ):
            self._origin = stamp - self._now
        return self._now


def stamp_of(decoded: av.VideoFrame, container_format: str) -> float | None:
    """A decoded picture's timestamp in seconds, if it has one."""
    # AVI stores no presentation times, and FFmpeg's guesses follow the order of decoding.
    ticks = decoded.dts if container_format == "avi" else decoded.pts
    return None if ticks is None or not decoded.time_base else float(ticks * decoded.time_base)


class TrackDecoder:
    """Yields each frame of a track in order, as its timestamp and its picture, or None if lost.

    A gap in the timestamps alone is no loss, because rates vary. Frames count as lost only in a
    damaged stretch: from a sign of damage until the next sound key frame. Once the track has been
    read, the public fields say what broke.
    """

    def __init__(self, container: InputContainer, stream: av.VideoStream, interval: float):
        self.interval = interval  # seconds between frames, at the stated rate
        self.container_format = container.format.name.partition(",")[0]
        self.damaged_packets = 0
        self.lost_frames = 0
        self.failure: str | None = None  # why reading stopped early
        self.seconds_read = 0.0  # in any track, because a stated length is that of the longest
        self.next_byte: int | None = None  # where the last packet of a Matroska file ended
        self._container = container
        self._stream = stream
        self._pending: list[float] = []  # a heap: the timestamps of packets that gave no frame yet
        self._previous_stamp: float | None = None
        self._recently_lost: deque[float] = deque(maxlen=64)  # timestamps
        self._started = False  # a captured stream may start between key frames, which is no damage
        # The timestamp of the key frame that ends the damaged stretch: infinity until that has
        # been read, and minus infinity outside such a stretch.
        self._damage_ends = -math.inf
        self._packets_vanished = False  # in this stretch, so only time tells how many
        self._next_index_entry = 0  # in an AVI file
        self._packets_since_break = math.inf  # in a transport stream

    def __iter__(self) -> Iterator[DecodedFrame]:
        try:
            for packet in self._container.demux():
                if packet.size:
                    if packet.pts and self.container_format in WRAPPING_CONTAINERS:
                        # FFmpeg unwraps some of those near a wrap, but not all.
                        packet.pts %= MPEG_TIMESTAMP_PERIOD
                    self._track_position(packet)
                    if packet.stream is self._stream:
                        yield from self._decode(packet)
        except av.FFmpegError as error:
            self.failure = error.strerror
        yield from self._decode(None)

    def _begin_damaged_stretch(self) -> None:
        self._damage_ends = math.inf

    def _record_damage(self) -> None:
        if self._started:
            self.damaged_packets += 1
            self._begin_damaged_stretch()

    def _track_position(self, packet: "Packet") -> None:
        """Note how far the file has been read, and any bytes that a Matroska demuxer skipped."""
        if packet.pts is not None:
            end = (packet.pts + (packet.duration or 0)) * packet.time_base
            self.seconds_read = max(self.seconds_read, float(end))
        if self.container_format == "matroska" and packet.pos is not None:
            if self.next_byte is not None and packet.pos - self.next_byte > MATROSKA_OVERHEAD:
                self._packets_vanished = True
                self._begin_damaged_stretch()
            # Packets that share a block share its position.
            side_data_bytes = sum(each.data_size for each in packet.iter_sidedata())
            self.next_byte = max(packet.pos, self.next_byte or 0) + packet.size + side_data_bytes

    def _check_avi_index(self, packet: "Packet") -> None:
        """Give a packet its timestamp from the index, and record skipped entries as damage.

        FFmpeg numbers the chunks that it finds. The index also has those that it did not.
        """
        entries = self._stream.index_entries
        while self._next_index_entry < len(entries):
            entry = entries[self._next_index_entry]
            ahead = entry.pos + AVI_CHUNK_HEADER - (packet.pos or 0)
            if ahead > 0:
                return
            self._next_index_entry += 1
            if ahead == 0:
                packet.dts = entry.timestamp
                return
            self._started = True
            self._record_damage()
            self._pending.append(math.inf)

    def _check_transport_break(self, packet: "Packet") -> None:
        """Record a break in a transport stream as damage, unless a key frame follows it.

        FFmpeg flags the packet before the one in which the stream breaks. Recordings that were
        joined break too, but go on with a key frame, and lose nothing.
        """
        self._packets_since_break = 0 if packet.is_corrupt else self._packets_since_break + 1
        if self._packets_since_break < 2:
            self._begin_damaged_stretch()
        elif self._packets_since_break == 2 and not packet.is_keyframe:
            self._record_damage()

    def _register(self, packet: "Packet") -> None:
        """Check a video packet for damage, and note that a frame is due from it."""
        stamp = None
        if self.container_format == "avi":
            self._check_avi_index(packet)
        elif packet.pts is not None:
            stamp = float(packet.pts * packet.time_base)
        if not self._started and (
            packet.is_keyframe or self.container_format in ACCOUNTED_CONTAINERS
        ):
            self._started = True
            self._previous_stamp = None if stamp is None else stamp - self.interval
        if packet.is_keyframe and self._damage_ends == math.inf and stamp is not None:
            self._damage_ends = stamp
        if self.container_format == "mpegts":
            self._check_transport_break(packet)
        if self._started and not packet.is_discard:
            heapq.heappush(self._pending, math.inf if stamp is None else stamp)

    def _decode(self, packet: "Packet | None") -> Iterator[DecodedFrame]:
        """Yield a packet's pictures, each after the frames lost before it. None flushes."""
        if packet is not None:
            self._register(packet)
            if packet.is_corrupt and self.container_format != "mpegts":  # the file ends inside it
                self._record_damage()
                return
        try:
            pictures = self._stream.decode(packet)
        except av.FFmpegError:
            self._record_damage()
            return
        for number, decoded in enumerate(pictures):
            self._started = True
            if decoded.is_corrupt:  # patched up from its neighbours, as a player shows it
                self._record_damage()
            decoded.time_base = self._stream.time_base
            stamp = stamp_of(decoded, self.container_format)
            buffered = len(pictures) - number - 1
            if packet is not None:
                buffered += self._stream.codec_context.reorder_depth
            if self._is_out_of_order(decoded, stamp, packet):
                continue
            for missing in self._lost_before(decoded, stamp, buffered):
                self.lost_frames += 1
                self._recently_lost.append(math.inf if missing is None else missing)
                yield missing, None
            self._previous_stamp = stamp
            yield stamp, decoded

    def _is_out_of_order(
        self, decoded: av.VideoFrame, stamp: float | None, packet: "Packet | None"
    ) -> bool:
        """Whether to drop a picture: one that comes too early, or was already given up as lost.

        A decoder that has lost a key frame gives the frames around it out of order.
        """
        if stamp is None:
            return False
        if decoded.key_frame and self._previous_stamp is not None and stamp < self._previous_stamp:
            self._recently_lost.clear()  # the timestamps start again
        is_suspect = self.damaged_packets and stamp < self._damage_ends and not decoded.key_frame
        read_up_to = (
            math.inf if packet is None or packet.dts is None else packet.dts * packet.time_base
        )
        if is_suspect and stamp > read_up_to + self.interval / 2:
            return True  # earlier frames may be unread yet
        return any(abs(stamp - each) < self.interval / 4 for each in self._recently_lost)

    def _lost_before(
        self, decoded: av.VideoFrame, stamp: float | None, buffered: int
    ) -> list[float | None]:
        """The timestamps of the frames lost since the previous picture; None where unknown.

        `buffered` frames are still to come from the packets that the decoder has had.
        """
        pending = self._pending
        if stamp is None or self.container_format == "avi":
            # Packets can be counted, but not told apart.
            count = max(0, len(pending) - buffered - 1) if self._damage_ends == math.inf else 0
            del pending[: max(count + 1, len(pending) - buffered)]
            return [None] * count
        passed = []
        while pending and pending[0] <= stamp:
            passed.append(heapq.heappop(pending))
        if stamp > self._damage_ends:
            self._damage_ends = -math.inf
            self._packets_vanished = False
            return []
        # Where packets do not match frames, the gap is divided up. An interlaced frame may be two.
        if (
            self._packets_vanished
            or self.container_format not in ACCOUNTED_CONTAINERS
            or decoded.interlaced_frame
        ):
            gap = 0 if self._previous_stamp is None else stamp - self._previous_stamp
            steps = round(gap / self.interval) if gap < LONGEST_LOSS_SECONDS else 0
            return [stamp - gap * step / steps for step in range(steps - 1, 0, -1)]
        return [
            each
            for each in passed
            if self._previous_stamp is not None and self._previous_stamp < each < stamp
        ]
