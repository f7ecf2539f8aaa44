from types import SimpleNamespace

from mopn.video.connection import Arrival, Backlog, Track


def decoded(arrival_times, key_every, decoding_seconds, container_format="rtsp"):
    """Plays a decoder against a camera. Gives each decoded packet's number and its wait."""
    track = Track(None, container_format, 10, None, is_recording=False)
    backlog, now, taken = Backlog(), 0.0, []
    for number, arrives in enumerate([*arrival_times, float("inf")]):
        while now < arrives and (arrival := backlog.take(0)):
            taken.append((arrival.packet.number, now - arrival.time))
            now += decoding_seconds
        now = max(now, arrives)
        packet = SimpleNamespace(number=number, is_keyframe=number % key_every == 0)
        backlog.put(Arrival(packet, track, arrives))
    return taken


def test_a_decoder_that_falls_behind_skips_to_a_key_frame():
    numbers, waits = zip(*decoded([n / 10 for n in range(200)], 10, 0.25), strict=True)
    assert all(number % 10 == 0 or number - 1 in numbers for number in numbers)
    assert (max(waits) < 1.5, numbers[-1]) == (True, 199)


def test_a_slow_decoder_never_idles_until_a_distant_key_frame():
    assert len(decoded([n / 10 for n in range(300)], 100, 0.2)) >= 30 / 0.2


def test_packets_that_the_network_delays_are_all_decoded():
    stalling = [max(n, n // 70 * 70 + 8) / 10 for n in range(373)]
    assert [number for number, _ in decoded(stalling, 100, 0.02)] == list(range(373))


def test_a_playlists_packets_may_wait():
    assert len(decoded([n / 10 for n in range(40)], 5, 1, "hls")) == 40
