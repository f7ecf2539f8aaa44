"""TLS for a camera's connection, done here, with FFmpeg speaking plainly to a loopback port.

FFmpeg cannot do it: it looks for authorities where its builder kept them, cannot be told to trust
one certificate, verifies none of a playlist's segments, and gives no reason for a refusal.
"""

import socket
import ssl
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from selectors import EVENT_READ, DefaultSelector
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from mopn.tls import client_context, explain_refusal
from mopn.video.addresses import Address

CONNECT_SECONDS = 5
POLL_SECONDS = 0.2  # how often the listener looks whether it should stop
CHUNK_BYTES = 2**16  # more than a TLS record, so that none is left half read
REMEDY = 'pass --fingerprint {0}, or set fingerprint = "{0}" in the site file'


def _connect(address: Address) -> socket.socket:
    """Make a TCP connection: for https, through the proxy that `https_proxy` names, if any."""
    proxy_url = getproxies().get("https")
    if address.is_rtsp or not proxy_url or proxy_bypass(address.host):
        return socket.create_connection((address.host, address.port), CONNECT_SECONDS)
    proxy = urlsplit(proxy_url if "://" in proxy_url else f"//{proxy_url}")
    headers = {}
    if proxy.username:
        login = unquote(f"{proxy.username}:{proxy.password or ''}")
        headers["Proxy-Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    try:
        connection = HTTPConnection(proxy.hostname or "", proxy.port, CONNECT_SECONDS)
        connection.set_tunnel(address.host, address.port, headers)
        connection.connect()
    except (OSError, ValueError, HTTPException):
        raise OSError(0, "the proxy in https_proxy does not connect to it") from None
    return connection.sock


class Tunnel(ThreadingTCPServer):
    """Passes each connection to `entrance` on to the camera, once its certificate is trusted."""

    daemon_threads = True

    def __init__(self, camera: Address):
        super().__init__(("127.0.0.1", 0), BaseRequestHandler)
        port = self.server_address[1]
        self.entrance = replace(
            camera,
            scheme=camera.scheme.removesuffix("s"),
            authority=f"127.0.0.1:{port}",
            host="127.0.0.1",
            port=port,
        )
        self.failure: str | None = None  # why the camera could not be connected to
        self._camera = camera
        self._context = client_context(camera.fingerprint)
        Thread(target=self.serve_forever, args=(POLL_SECONDS,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: Any, _client: object) -> None:
        camera = self._camera
        try:
            secure = self._context.wrap_socket(_connect(camera), server_hostname=camera.host)
        except ssl.SSLError as error:
            self.failure = explain_refusal(error, camera.host, lambda: _connect(camera), REMEDY)
        except OSError as error:
            self.failure = error.strerror or "it does not answer"
        except ValueError:
            self.failure = "its host name is not valid"
        else:
            with secure, suppress(OSError):  # FFmpeg sees the connection end
                self._relay(request, secure)

    def _relay(self, plain: socket.socket, secure: ssl.SSLSocket) -> None:
        """Copy both ways until either side closes. A TLS socket must stay in one thread."""
        local_host, true_host = (
            f"\r\nHost: {address.authority}\r\n".encode()
            for address in (self.entrance, self._camera)
        )
        secure.setblocking(False)  # a readable socket may hold only part of a record
        with DefaultSelector() as selector:
            selector.register(plain, EVENT_READ, (plain, secure))
            selector.register(secure, EVENT_READ, (secure, plain))
            while True:
                for key, _ in selector.select():
                    sender, receiver = key.data
                    try:
                        data = sender.recv(CHUNK_BYTES)
                    except ssl.SSLWantReadError:
                        continue
                    if not data:
                        return
                    if sender is plain:  # a server with several sites chooses by this header
                        data = data.replace(local_host, true_host)
                    receiver.sendall(data)
