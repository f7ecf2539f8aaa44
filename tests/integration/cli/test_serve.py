import io
import socket

import markers
import numpy as np
import pytest
from services import eventually

from mopn.video.images import read_image


def test_it_refuses_to_start_unsafely_or_wrongly(cli, marked_clip, tmp_path, monkeypatch):
    monkeypatch.delenv("MOPN_PASSWORD", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert cli("serve", marked_clip, "--host", "0.0.0.0").refused("set MOPN_PASSWORD", 2)
    assert cli("serve", tmp_path / "missing.mp4").refused("No such file")
    misspelt = cli("serve", marked_clip, "--scene", tmp_path / "misspelt.toml")
    assert misspelt.refused("misspelt.toml: No such file")
    assert not (tmp_path / "misspelt.toml").exists()
    with monkeypatch.context() as patch:
        patch.setenv("MOPN_PASSWORD", "")
        assert cli("serve", marked_clip).refused("the password is empty", 2)
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("BLANK", " \r")
    broker = '[mqtt]\nhost = "127.0.0.1"\n'
    camera = '[[camera]]\nname = "a"\nsource = "rtsp://me:hunter2@127.0.0.1:9"\n'
    for text, cause in (
        (camera + "fsp = 2", "camera 1 ('a'): unknown key 'fsp'; did you mean 'fps'"),
        (camera + 'password = "hunter2"', "belongs at the top"),
        (camera + r'scene = "D:\new\test.toml"', "scene: put a path with backslashes in single"),
        (camera + r'scene = "D:\scenes\a.toml"', "; put a path with backslashes in single"),
        (camera + "[mqtt]\ntls = True", "write true or false in lower case"),
        ("password = hunter2\n" + camera, "put text in quotes"),
        (camera * 2, "camera 2: the name 'a' is repeated"),
        ('webhooks = ["hunter2"]\n' + camera, "must begin with http"),
        (camera.replace("hunter2", "${UNSET_NAME}"), "source: the environment variable UNSET_NAME"),
        ('password = "${EMPTY}"\n' + camera, "password: the environment variable EMPTY is empty"),
        ('password = "${BLANK}"\n' + camera, "password: the environment variable BLANK is empty"),
        ('password = ""\n' + camera, "password: it is empty"),
        (camera.replace("hunter2", "${EMPTY}"), "source: the environment variable EMPTY is empty"),
        ('[[camera]]\nname = "a"\nsource = ""', "source: it is empty"),
        ('webhooks = ["http://127.0.0.1:9/${EMPTY}"]\n' + camera, "EMPTY is empty"),
        ('apprise = ["json://me:${EMPTY}@127.0.0.1:9"]\n' + camera, "EMPTY is empty"),
        (camera + broker + 'username = "${EMPTY}"', "mqtt: username: the environment variable"),
        (camera + broker + 'username = "me"\npassword = "${EMPTY}"', "EMPTY is empty"),
        (camera + broker + 'password = "hunter2"', "mqtt: `password` needs a `username`"),
    ):
        (tmp_path / "site.toml").write_text(text)
        outcome = cli("serve", tmp_path / "site.toml")
        assert (outcome.refused(cause), "hunter2" in outcome.err) == (True, False)


def test_privacy_hides_every_served_picture_but_those_to_label(processes, tmp_path):
    picture = np.full((120, 160, 3), 128, np.uint8)
    picture[:40] = np.where(np.arange(160) // 2 % 2, 250, 30)[None, :, None]
    markers.film(tmp_path / "a.mp4", [picture] * 4)
    site = 'privacy = "off"\n[[camera]]\nname = "a"\nsource = "a.mp4"\nfps = 2\nmegapixels = 0.02'
    (tmp_path / "site.toml").write_text(site)
    server = processes.serve("site.toml", "--privacy", "blur")
    server.until("live")

    def detail(path):
        shown = read_image(io.BytesIO(server.ask(f"/api/cameras/a/{path}").content))
        return shown[len(shown) // 8, :, 1].std()

    for query in ("", "?overlay=false", "?overlay=false&width=1920"):
        assert detail(f"picture.jpg{query}") < 40
    first, *_ = eventually(lambda: server.ask("/api/cameras/a/frames").json())
    assert detail(f"frames/{first['frame']}") > 90
