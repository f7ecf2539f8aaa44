import json
import os
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest
from mqtt_listener import broker_with_listener
from paths import RELEASED
from scenes import scene
from services import Server, eventually, web_server

# `mopn` on the fake engine. It sees 12 people, or 38 once there is a file `crowd`, and its clock is
# a year ahead while there is a file `jump`.
PROGRAM = """
import os, time
import markers
from fake_engine import FakeEngine
from mopn.cli.main import main
from mopn.engines.options import EngineOptions

class Engine(FakeEngine):
    def extract(self, picture):
        return super().extract(markers.picture(38 if os.path.exists("crowd") else 12))

true_time = time.time
time.time = lambda: true_time() + 365 * 86400 * os.path.exists("jump")
EngineOptions.engine = lambda options, model=None: Engine.for_options(options)
main()
"""


def test_an_alert_keeps_its_peak_and_times_and_gets_its_end(processes, marked_clip, tmp_path):
    posted, stored_by_then = {"/hook": [], "/apprise": []}, []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            with closing(sqlite3.connect(tmp_path / "data/history.sqlite")) as database:
                stored_by_then.append(database.execute("SELECT * FROM alerts").fetchall())
            body = self.rfile.read(int(self.headers["Content-Length"]))
            posted[self.path].append(json.loads(body))
            self.send_response(204)
            self.end_headers()

    def serve():
        command = (sys.executable, "-c", PROGRAM, "serve", "site.toml", "--port", 0)
        support = str(RELEASED.parent / "support")
        paths = os.pathsep.join([support, *sys.path])
        return Server(processes.start(*command, env={"PYTHONPATH": paths}), None)

    def alerts():
        return server.ask("/api/alerts").json()

    scene(tmp_path, alert=[{"above": 10}])
    with web_server(Hook) as url, broker_with_listener(processes) as listener:
        (tmp_path / "site.toml").write_text(
            f'data = "data"\nwebhooks = ["{url}/hook"]\n'
            f'apprise = ["{url.replace("http", "json")}/apprise"]\n'
            f'[mqtt]\nhost = "127.0.0.1"\nport = {listener.port}\n'
            f'[[camera]]\nname = "hall"\nsource = "{marked_clip}"\nscene = "scene.toml"\n'
            "fps = 3\nmegapixels = 0.3072\nevery_frame = true\n"
        )
        server = serve()
        eventually(lambda: all(posted.values()) and listener.heard("mopn/hall/event"))
        (tmp_path / "jump").touch()
        (tmp_path / "crowd").touch()
        eventually(lambda: alerts()[0]["peak"] == pytest.approx(38))
        server.process.kill()
        server.process.wait()
        (tmp_path / "jump").unlink()
        scene(tmp_path)
        server = serve()
        eventually(lambda: len(listener.heard("mopn/hall/event")) == 2)
        eventually(lambda: all(len(each) == 2 for each in posted.values()))
    start, end = posted["/hook"]
    assert all(stored_by_then)
    assert (start["peak"], end["peak"], end["event"], end["cut_short"]) == (12, 38, "end", True)
    assert start["since"] == end["since"] <= start["time"] <= end["time"] < start["time"] + 600
    assert json.loads(listener.heard("mopn/hall/event")[1]) == end
    assert "was cut short" in posted["/apprise"][1]["message"]
    (alert,) = alerts()
    assert (alert["ended"], alert["cut_short"]) == (pytest.approx(end["time"], abs=1e-3), True)
