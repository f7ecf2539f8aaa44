import json
import socket
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest
import requests
from mqtt_listener import broker_with_listener
from paths import FROZEN_MODEL
from scenes import box, scene
from services import Processes, eventually, web_server

GATE = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 0]}
ZONE = {"name": 'Süd "1"', "polygon": box(0, 0, 640, 480)}
PATHS = [
    "/",
    "/api/cameras",
    "/api/cameras/camera/picture.jpg",
    "/metrics",
    "/docs",
    "/static/style.css",
]


@pytest.fixture(scope="module")
def guarded(loops, tmp_path_factory):
    with closing(Processes(tmp_path_factory.mktemp("guarded"))) as processes:
        options = ("--fps", 1, "--model", FROZEN_MODEL)
        server = processes.serve(loops[1], *options, env={"MOPN_PASSWORD": "open sesame"})
        server.until("live")
        yield server


@pytest.mark.parametrize("path", PATHS)
def test_a_password_guards_everything(guarded, path):
    def status(**more):
        return requests.get(guarded.url + path, timeout=60, **more).status_code

    assert (status(), status(auth=("a", "wrong"))) == (401, 401)
    assert status(headers={"Authorization": "Bearer open sesame"}) == 200
    assert guarded.ask(path).headers["Cross-Origin-Resource-Policy"] == "same-origin"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_another_sites_page_gets_nothing_but_may_link_here(guarded, headers, status):
    assert guarded.ask("/api/cameras", headers=headers).status_code == status


def test_bad_requests_get_a_reason(guarded):
    def refusal(path, method="GET", **more):
        answer = guarded.ask(f"/api/cameras/{path}", method, **more)
        return answer.status_code, answer.json()["detail"]

    assert refusal("camera/scene", "PUT", data=b" " * (2**20 + 1))[0] == 413
    assert refusal("camera/scene", "PUT", data=iter([b"{}"]))[0] == 411
    assert refusal("nowhere") == (404, "There is no camera 'nowhere'.")
    assert (
        refusal("camera/history?start=9&end=5")[0] == refusal("camera/history?start=nan")[0] == 422
    )
    assert refusal("camera/frames/..%2E", "PUT", json={"heads": []})[0] == 404
    assert refusal("camera/model", "PUT", json={"in_use": "../a"})[0] == 404
    assert refusal("camera/adapt", "POST") == (422, "Save at least one labelled frame first.")
    wrong = {"scene": {"size": [4, 3], "alert": [{"zone": "a", "above": 1}]}, "version": ""}
    assert refusal("camera/scene", "PUT", json=wrong) == (
        422,
        "The scene: alert 1: there is no zone 'a'",
    )
    assert requests.get(f"{guarded.url}/healthz", timeout=60).json() == {"status": "ok"}
    assert "/api/cameras" in guarded.ask("/openapi.json").json()["paths"]


def test_a_kill_loses_little_and_line_totals_go_on(processes, loops, tmp_path):
    scene(tmp_path, line=[GATE])
    command = (loops[0], "--scene", "scene.toml", "--data", "data", "--megapixels", 0.15)
    command += ("--model", FROZEN_MODEL)
    server = processes.serve(*command)
    second = processes.mopn("serve", *command, "--port", 0)
    assert (second.wait(60), "another mopn" in second.log.read_text()) == (1, True)
    entered = eventually(lambda: server.until("live")["lines"]["gate"]["entered"], 120)
    assert server.ask("/", headers={"Host": "192.0.2.1"}).status_code == 400
    seen = server.camera()["time"]
    eventually(lambda: server.camera()["time"] > seen + 5)
    server.process.kill()
    server.process.wait()
    with closing(sqlite3.connect(tmp_path / "data/history.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert database.execute("SELECT max(time) FROM samples").fetchone()[0] >= int(seen)
    assert not [file for file in (tmp_path / "data").rglob("*") if file.suffix in (".jpg", ".png")]
    again = processes.serve(*command)
    assert again.until("live")["lines"]["gate"]["entered"] >= entered
    again.process.terminate()
    assert again.process.wait(60) == 0


def test_a_mistyped_source_or_a_broken_scene_troubles_only_its_camera(processes, loops, tmp_path):
    (tmp_path / "broken.toml").write_text("oops")
    (tmp_path / "site.toml").write_text(
        '[[camera]]\nname = "a"\nsource = "rtsp:/me:hunter2@127.0.0.1:9/x"\n'
        f'[[camera]]\nname = "b"\nsource = "{loops[1]}"\nscene = "broken.toml"\nfps = 1\n'
        f'model = "{FROZEN_MODEL}"\n'
    )
    server = processes.serve("site.toml")
    assert "not a URL" in server.until("offline")["problem"]
    assert "not valid TOML" in server.until("live", 1)["problem"]
    scene(tmp_path, (1920, 1080), zone=[ZONE])
    (tmp_path / "scene.toml").replace(tmp_path / "broken.toml")
    eventually(lambda: "another aspect ratio" in server.process.log.read_text())
    assert 'mopn_camera_problem{camera="b"} 1.0' in server.ask("/metrics").text
    assert "hunter2" not in server.process.log.read_text() + server.ask("/api/cameras").text


@pytest.fixture
def listener(processes):
    with broker_with_listener(processes) as listening:
        yield listening


def test_mqtt_and_receivers_hear_while_a_dead_one_stalls_nothing(
    processes, listener, loops, tmp_path
):
    posted = {}

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted[self.path] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    scene(tmp_path, zone=[ZONE], alert=[{"zone": ZONE["name"], "above": 3, "seconds": 3}])
    with web_server(Hook) as url, socket.create_server(("127.0.0.1", 0)) as dead:
        (tmp_path / "site.toml").write_text(
            f'webhooks = ["http://127.0.0.1:{dead.getsockname()[1]}/", "{url}/hook"]\n'
            f'apprise = ["{url.replace("http", "json")}/apprise"]\n'
            f'[mqtt]\nhost = "127.0.0.1"\nport = {listener.port}\n'
            f'[[camera]]\nname = "hall"\nsource = "{loops[1]}"\n'
            f'scene = "scene.toml"\nfps = 2\nmodel = "{FROZEN_MODEL}"\n'
        )
        server = processes.serve("site.toml")
        eventually(lambda: len(posted) == 2)
        eventually(lambda: server.camera()["time"] > posted["/hook"]["time"] + 1)
    assert (posted["/hook"]["camera"], posted["/hook"]["event"]) == ("hall", "start")
    assert f"{ZONE['name']} above 3 people" in posted["/apprise"]["message"]
    assert json.loads(eventually(lambda: listener.heard("mopn/hall/event"))[0]) == posted["/hook"]
    discovery = "homeassistant/device/mopn_hall/config"
    sensors = json.loads(listener.heard(discovery)[0])["components"].values()
    (zone,) = [each for each in sensors if each["name"] == ZONE["name"]]
    assert all(each["expire_after"] for each in sensors)
    assert float(listener.heard(zone["state_topic"])[-1]) > 10
    listener.publish("homeassistant/status", "online")
    eventually(lambda: len(listener.heard(discovery)) == 2)
    server.process.kill()
    eventually(lambda: listener.heard("mopn/status") == ["online", "offline"])
