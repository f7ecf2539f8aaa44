"""Cameras and brokers behind TLS."""

import getpass
import re
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import markers
import pytest
from cameras import Certificate, first_frames, grey_jpegs, mjpeg_camera, relay, tcp_server
from footage import encode, texture
from paths import FROZEN_MODEL
from services import eventually, free_port, listens, web_server

from mopn import MopnError
from mopn.server.integrations.mqtt import Mqtt
from mopn.server.site import MqttEntry

OTHER_FINGERPRINT = "ab" * 32


@pytest.fixture
def own(tmp_path):
    """A camera's own: self-signed, expired, and made for the address that it had in the factory."""
    return Certificate(tmp_path, "192.0.2.64")


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    """One for this address, from an authority that this machine trusts."""
    certificate = Certificate(tmp_path, "trusted", "IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
    return certificate


def offered_fingerprint(message):
    return re.search(r'fingerprint = "(\w+)"', message)[1]


def test_a_certificate_for_another_name_is_sent_no_request(cli, tmp_path, monkeypatch):
    other = Certificate(tmp_path, "other", "DNS:other.invalid")
    monkeypatch.setenv("SSL_CERT_FILE", str(other.file))
    requests = []
    with mjpeg_camera(grey_jpegs, requests=requests, tls_context=other.context) as url:
        outcome = cli("count", f"{url}/?password=hunter2", "--model", FROZEN_MODEL)
    assert outcome.refused("its certificate is for another address")
    assert (requests, "hunter2" in outcome.err, "127.0" in outcome.err) == ([], False, False)


def test_a_refusal_gives_the_option_that_trusts_the_camera(cli, fake_engines, own, tmp_path):
    markers.film(tmp_path / "a.mkv", [markers.picture(people) for people in range(4)], rate=2)
    with web_server(partial(SimpleHTTPRequestHandler, directory=tmp_path), own.context) as url:
        refusal = cli("count", f"{url}/a.mkv").err
        option = re.search(r"--fingerprint \w+", refusal)[0].split()
        outcome = cli("count", f"{url}/a.mkv", *option)
        wrong = cli("count", f"{url}/a.mkv", "--fingerprint", OTHER_FINGERPRINT)
    assert [float(row["count"]) for row in outcome.rows] == [0, 1, 2, 3]
    assert "does not have the fingerprint that was given" in wrong.err
    assert (wrong.status, wrong.rows) == (1, [])


def test_a_fingerprint_admits_no_other_certificate_and_no_plain_address(trusted):
    requests = []
    with mjpeg_camera(grey_jpegs, requests=requests, tls_context=trusted.context) as url:
        with pytest.raises(MopnError, match="does not have the fingerprint"):
            first_frames(url, fingerprint=OTHER_FINGERPRINT)
        with pytest.raises(MopnError, match="is for an https or rtsps address"):
            first_frames(url.replace("https", "http"), fingerprint=trusted.fingerprint)
    assert not requests


def test_https_takes_the_proxy_for_https_and_no_other(trusted, monkeypatch):
    requests, asked = [], []

    def proxy(client):
        asked.append(client.recv(4096).decode())
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        relay(client, camera_port)

    with (
        mjpeg_camera(grey_jpegs, requests=requests, tls_context=trusted.context) as url,
        tcp_server(proxy) as proxy_port,
    ):
        camera_port = int(url.rpartition(":")[2])
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("https_proxy", "")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy_port}")
        assert (len(first_frames(url)), asked) == (2, [])
        monkeypatch.setenv("https_proxy", f"http://me:a%40b@127.0.0.1:{proxy_port}")
        assert len(first_frames(url)) == 2
    assert asked[0].startswith(f"CONNECT 127.0.0.1:{camera_port} ")
    assert "Basic bWU6YUBi" in asked[0]
    assert {request.headers["Host"] for request in requests} == {f"127.0.0.1:{camera_port}"}


def test_a_redirect_is_verified_too(trusted, own):
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", good if self.path == "/good" else bad)
            self.end_headers()

    requests = []
    with (
        mjpeg_camera(grey_jpegs, tls_context=trusted.context) as good,
        mjpeg_camera(grey_jpegs, requests=requests, tls_context=own.context) as bad,
    ):
        for tls_context in (None, trusted.context):
            with web_server(Redirect, tls_context) as url:
                assert len(first_frames(f"{url}/good")) == 2
                with pytest.raises(MopnError, match="it redirects to an https address"):
                    first_frames(f"{url}/bad")
    assert not requests


def test_a_playlist_and_its_segments_come_from_a_trusted_camera(own, tmp_path):
    encode(tmp_path / "a.ts", [texture(0)] * 20)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist)
    with web_server(partial(SimpleHTTPRequestHandler, directory=tmp_path), own.context) as url:
        frames = first_frames(f"{url}/a.m3u8", fingerprint=own.fingerprint)
    assert [frame.size for frame in frames] == [(160, 128)] * 2


def test_a_served_rtsps_camera_is_offline_until_it_is_trusted(processes, own, loops, tmp_path):
    port, tls_port = free_port(), free_port()
    more = f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{tls_port}\n"
    more += f"rtspServerKey: {own.key}\nrtspServerCert: {own.file}\nrtspAuthMethods: [digest]\n"
    processes.rtsp_server(port, "right", more=more)
    processes.publish(loops[1], port)
    eventually(lambda: listens(tls_port))
    camera = f'[[camera]]\nsource = "rtsps://admin:right@127.0.0.1:{tls_port}/hall"\n'
    camera += f'fps = 1\nmodel = "{FROZEN_MODEL}"\n'
    (tmp_path / "site.toml").write_text(
        f'{camera}name = "a"\n{camera}name = "b"\nfingerprint = "{own.fingerprint}"\n'
    )
    server = processes.serve("site.toml", env={"http_proxy": f"http://127.0.0.1:{free_port()}"})
    assert server.until("live", 1)["size"] == [480, 360]
    offered = offered_fingerprint(server.until("offline", 0)["problem"])
    assert own.fingerprint.replace(":", "").lower().endswith(f"={offered}")


def test_a_broker_is_trusted_as_its_refusal_says(processes, own):
    port = free_port()
    more = f"certfile {own.file}\nkeyfile {own.key}\nuser {getpass.getuser()}\n"
    broker = processes.broker(port, more)

    def problem_with(fingerprint):
        entry = MqttEntry(host="127.0.0.1", port=port, tls=True, fingerprint=fingerprint)
        mqtt = Mqtt(entry)
        eventually(lambda: mqtt.problem or "New client connected" in broker.log.read_text())
        mqtt.close()
        return mqtt.problem

    refusal = problem_with(None)
    assert "under [mqtt]" in refusal
    assert "does not have the fingerprint" in problem_with(OTHER_FINGERPRINT)
    assert problem_with(offered_fingerprint(refusal)) is None
