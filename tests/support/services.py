"""Real servers for tests, each on a free loopback port."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from threading import Thread

import pytest
import requests

INSTALL = {
    "mediamtx": "micromamba create -p DIR -c conda-forge mediamtx, and put DIR/bin on PATH",
    "ffmpeg": "apt-get install ffmpeg",
    "mosquitto": "apt-get install mosquitto",
    "openssl": "apt-get install openssl",
}


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return found or pytest.skip(f"needs {name}: {INSTALL[name]}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=60):
    """Its first true value. The limit only ends a hang: no test here measures speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.1)
    return value


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Processes:
    def __init__(self, folder):
        self.folder, self._started = folder, []

    def start(self, *command, env=None):
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as file:
            environment = os.environ | {"XDG_DATA_HOME": str(self.folder / "share")} | (env or {})
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env=environment,
                cwd=self.folder,
            )
        process.log = log
        self._started.append(process)
        return process

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()

    def rtsp_server(self, port, password="", transport="tcp", more=""):
        user = f"user: admin\n  pass: {password!r}" if password else "user: any"
        (config := self.folder / "mediamtx.yml").write_text(
            f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [{transport}]\n{more}"
            "readTimeout: 10m\n"  # or, woken from a freeze, it may drop its publisher for good
            "rtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths: {all_others: }\n"
            "authInternalUsers:\n- user: any\n  permissions: [{action: publish}]\n"
            f"- {user}\n  permissions: [{{action: read}}]\n"
        )
        process = self.start(program("mediamtx"), config)
        eventually(lambda: listens(port))
        return process

    def publish(self, video, port, path="hall", transport="tcp"):
        options = ("-loglevel", "error", "-re", "-stream_loop", -1, "-i", video, "-c", "copy")
        target = ("-f", "rtsp", "-rtsp_transport", transport, f"rtsp://127.0.0.1:{port}/{path}")
        return self.start(program("ffmpeg"), *options, *target)

    def broker(self, port, more=""):
        (config := self.folder / "mosquitto.conf").write_text(
            f"listener {port} 127.0.0.1\nallow_anonymous true\n{more}"
        )
        process = self.start(program("mosquitto"), "-c", config)
        eventually(lambda: listens(port))
        return process

    def mopn(self, *arguments, env=None):
        return self.start(sys.executable, "-m", "mopn", *arguments, env=env)

    def serve(self, *arguments, env=None):
        return Server(
            self.mopn("serve", *arguments, "--port", 0, env=env), (env or {}).get("MOPN_PASSWORD")
        )


class Server:
    def __init__(self, process, password):
        self.process, self.session = process, requests.Session()
        self.session.trust_env = False
        self.session.auth = password and ("anyone", password)
        eventually(lambda: "Open http" in process.log.read_text() or process.poll() is not None)
        found = re.search(r"(http://\S+)/ in", process.log.read_text())
        assert found, process.log.read_text()
        self.url = found[1]

    def ask(self, path, method="GET", **more):
        return self.session.request(method, self.url + path, timeout=60, **more)

    def camera(self, index=0):
        return self.ask("/api/cameras").json()[index]

    def until(self, status, index=0):
        return eventually(lambda: (camera := self.camera(index))["status"] == status and camera)


@contextmanager
def web_server(handler, tls_context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # clients hang up on streams
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"{'https' if tls_context else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()
