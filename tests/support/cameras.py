"""Stand-ins for cameras, their certificates and the links to them, on loopback ports."""

import socket
import ssl
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import islice
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import numpy as np
from services import program, web_server

from mopn.video.images import to_jpeg
from mopn.video.source import open_any

PART = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: LENGTH\r\n\r\nJPEG\r\n"


def plain_jpeg(shade):
    return to_jpeg(np.full((48, 64, 3), shade, np.uint8))


def mjpeg_camera(jpegs, *, part=PART, interval=0.04, requests=None, tls_context=None):
    """Each connection is sent what a new call of `jpegs` gives, and is added to `requests`."""

    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            if requests is not None:
                requests.append(self)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            for jpeg in jpegs():
                self.wfile.write(part.replace(b"LENGTH", b"%d" % len(jpeg)).replace(b"JPEG", jpeg))
                time.sleep(interval)

        def log_message(self, *_):
            pass

    return web_server(Mjpeg, tls_context)


def grey_jpegs():
    return [plain_jpeg(120)] * 500


def first_frames(url, count=2, **options):
    with closing(iter(open_any(url, **options))) as frames:
        return list(islice(frames, count))


class Certificate:
    """A self-signed one. Without `alternative_name` it is as cameras make them, and has expired."""

    def __init__(self, folder, name, alternative_name=None):
        self.file, self.key = folder / f"{name}.pem", folder / f"{name}.key"
        new = f"req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}".split()
        new += ["-keyout", self.key]
        if alternative_name:
            self._openssl(
                *new, "-x509", "-addext", f"subjectAltName={alternative_name}", "-out", self.file
            )
        else:
            request = folder / f"{name}.csr"
            self._openssl(*new, "-out", request)
            self._openssl(
                "x509", "-req", "-in", request, "-key", self.key, "-days", "0", "-out", self.file
            )
        self.fingerprint = self._openssl(
            "x509", "-in", self.file, "-noout", "-fingerprint", "-sha256"
        ).strip()
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.file, self.key)

    @staticmethod
    def _openssl(*arguments):
        command = [program("openssl"), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@contextmanager
def tcp_server(serve):
    """Calls `serve` with each connection's socket. Yields the port."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                serve(self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def relay(client, port, before_sending=lambda: None):
    """Joins a client to a loopback port until either hangs up."""

    def copy(sender, receiver):
        with suppress(OSError):
            while data := sender.recv(2**16):
                before_sending()
                receiver.sendall(data)
            receiver.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", port)) as server:
        Thread(target=copy, args=(client, server), daemon=True).start()
        copy(server, client)
