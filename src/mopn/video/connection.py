"""Receiving a stream's packets, in a thread that never waits for them to be decoded."""

import ssl
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from threading import Condition, Thread
from typing import TYPE_CHECKING, NamedTuple, Self

import av
from av.container import InputContainer

from mopn.errors import MopnError
from mopn.video.addresses import Address
from mopn.video.decoding import ASSUMED_RATE
from mopn.video.diagnosis import answer_of, cause_of
from mopn.video.patience import PATIENCE
from mopn.video.tunnel import Tunnel

if TYPE_CHECKING:
    from mopn.video.decoding import Packet

OPEN_SECONDS = 6  # after which a server that has sent nothing must show that it is there
UNSTAMPED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "image2"}
FFMPEG_OPTIONS = {
    "allowed_media_types": "video",
    "analyzeduration": "500000",  # microseconds
    "fpsprobesize": "0",  # or opening waits for a dozen frames, however slowly they come
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,httpproxy,tcp,tls,crypto",  # never files
    "tls_verify": "1",  # for redirects, which leave the tunnel
}
# Opens at the first packet, where the codec is known beforehand. A slow camera's next may be late.
NO_PROBING = {"probesize": "32"}
TCP_OPTIONS = NO_PROBING | {"rtsp_transport": "tcp"}  # UDP loses packets, and firewalls drop it
UDP_OPTIONS = NO_PROBING | {
    "rtsp_transport": "udp+udp_multicast",
    "protocol_whitelist": "rtsp,rtp,tcp,udp",
    "buffer_size": str(2**22),  # bytes: a key frame comes in one burst
}
# Finds the JPEGs in a stream whatever is between them, but gives each only when the next begins.
RAW_MJPEG = "mjpeg"
# These would meet an RTSP camera's UDP as they met its TCP.
FINAL_ERRORS = (av.HTTPUnauthorizedError, av.HTTPForbiddenError, av.ExitError, ConnectionError)


@dataclass(frozen=True)
class BacklogSettings:
    """How many packets may wait for the decoder."""

    max_lag: float = 0.5
    """Seconds that a camera's packet may have waited, beyond which a new key frame goes first."""
    camera_packets: int = 2000
    """The most that wait of a camera's. It bounds memory where key frames are far apart."""
    recorded_packets: int = 50
    """The most that are read ahead in a recording or a playlist."""


BACKLOG = BacklogSettings()


class Track(NamedTuple):
    """What decoding needs to know of a video stream. It outlasts the stream's container."""

    decoder: av.VideoCodecContext
    container_format: str
    rate: float
    pixel_aspect: Fraction | None  # as far as it is known before decoding
    is_recording: bool  # a file on a web server, which has an end

    @property
    def is_stamped(self) -> bool:
        return self.container_format not in UNSTAMPED_FORMATS

    @property
    def comes_early(self) -> bool:
        """Whether its packets come faster than they play, so that waiting is no sign of lag."""
        return self.is_recording or self.container_format == "hls"


class Arrival(NamedTuple):
    packet: "Packet"
    track: Track
    time: float  # monotonic


class Backlog:
    """The packets that wait for the decoder.

    Lag is the time spent here, so packets that the network delayed are no lag. Packets are dropped
    only for a key frame that has already come, so pictures never stop.
    """

    def __init__(self) -> None:
        self.is_closed = False
        self._waiting: deque[Arrival] = deque()
        self._changed = Condition()

    def put(self, arrival: Arrival) -> None:
        comes_early = arrival.track.comes_early
        capacity = BACKLOG.recorded_packets if comes_early else BACKLOG.camera_packets
        with self._changed:
            lag = arrival.time - self._waiting[0].time if self._waiting else 0
            if arrival.packet.is_keyframe and lag > BACKLOG.max_lag and not comes_early:
                self._waiting.clear()
            self._changed.wait_for(lambda: len(self._waiting) < capacity or self.is_closed)
            self._waiting.append(arrival)
            self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """Wait until `take` would not have to, and return whether that came in time."""
        with self._changed:
            return self._changed.wait_for(lambda: bool(self._waiting) or self.is_closed, seconds)

    def take(self, seconds: float) -> Arrival | None:
        """The oldest packet. None if none comes in time, or none is left after closing."""
        with self._changed:
            self.wait(seconds)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()


class Connection:
    """One connection to a stream, whose packets go to `backlog` until either side closes that.

    FFmpeg's timeout cannot change once it is set, so it is the longest. Whoever gives up sooner
    leaves the thread to end by itself.
    """

    def __init__(self, address: Address):
        self.backlog = Backlog()
        self.failure: str | None = None  # set before the backlog is closed
        self._cleanup = ExitStack()
        self._tunnel = self._cleanup.enter_context(Tunnel(address)) if address.uses_tls else None
        self._address = self._tunnel.entrance if self._tunnel else address
        self._format: str | None = None  # known once FFmpeg has opened the stream
        self._has_delivered = False
        Thread(target=self._run, name="mopn-receiver", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.backlog.close()
        self._cleanup.close()

    def check_answers(self) -> None:
        """Refuse a silent server. FFmpeg waits for one just as it does for a slow camera."""
        if self.backlog.wait(OPEN_SECONDS) or self._format:
            return
        if answer_of(self._address) is None and not self.backlog.wait(0):
            raise MopnError("it does not answer")

    def _run(self) -> None:
        try:
            self._receive_either_way()
        except av.FFmpegError as error:
            if self._tunnel and self._tunnel.failure:
                self.failure = self._tunnel.failure
            elif self._has_delivered or self.backlog.is_closed:
                self.failure = error.strerror
            else:
                self.failure = cause_of(error, self._address)
        except Exception as error:  # its text may hold the address
            self.failure = str(error) if isinstance(error, MopnError) else type(error).__name__
        finally:
            self.backlog.close()

    def _receive_either_way(self) -> None:
        """Receive in the usual way, and if the camera cannot do that, in the other."""
        try:
            self._receive(TCP_OPTIONS if self._address.is_rtsp else {})
        except av.FFmpegError as error:
            if self.backlog.is_closed or (self._tunnel and self._tunnel.failure):
                raise
            if self._address.is_rtsp:
                if self._format or self._tunnel or isinstance(error, FINAL_ERRORS):
                    raise
                self._receive(UDP_OPTIONS)
            elif isinstance(error, av.InvalidDataError) and self._format in (None, "mpjpeg"):
                self._receive(NO_PROBING, RAW_MJPEG)
            else:
                raise

    def _receive(self, more_options: dict[str, str], forced_format: str | None = None) -> None:
        options = FFMPEG_OPTIONS | more_options
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
        if self._tunnel:
            options["http_proxy"] = "none"  # a proxy could not reach its entrance
        with av.open(
            self._address.url,
            format=forced_format,
            options=options,
            timeout=PATIENCE.longest + OPEN_SECONDS,
            metadata_errors="ignore",
        ) as container:
            self._format = container.format.name
            if forced_format and container.size:  # a damaged file, which may hold a thumbnail
                raise MopnError("it sends no video")
            self._demux(container)

    def _demux(self, container: InputContainer) -> None:
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise MopnError("it has no video that can be decoded")
        has_end = bool(container.duration) and (container.size or 0) > 0
        track = Track(
            stream.codec_context,
            container.format.name,
            float(stream.guessed_rate or ASSUMED_RATE),
            stream.sample_aspect_ratio,
            is_recording=has_end and container.format.name not in UNSTAMPED_FORMATS,
        )
        for packet in container.demux():  # of any track, so that sound alone cannot hold it here
            if self.backlog.is_closed:
                return
            if packet.stream is stream:
                self._has_delivered = True
                self.backlog.put(Arrival(packet, track, time.monotonic()))
