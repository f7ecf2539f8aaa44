import hashlib

import pytest

from mopn.server.site import slug
from mopn.server.storage import data_folder
from mopn.server.storage.data_folder import default_data_folder

RECORDER = "rtsp://nvr/user=a_password={}_channel={}_stream=0.sdp"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(data_folder, "user_data_path", lambda _: tmp_path)
    return tmp_path


def served(source):
    folder = default_data_folder(source)
    folder.mkdir(exist_ok=True)
    return folder


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://nvr/user=a_password=x_channel={}",
        "rtsp://nvr/user=a_password=_channel={}_stream=0.sdp?real_stream",
        "rtsp://nvr/user=a&password=x&channel={}",
        "rtsp://nvr/user=a/password=x/{}.sdp",
        "rtsp://nvr/live;user=a;pwd=x;camera={}",
        "rtsp://nvr/pwd=x?{}",
        "http://nvr/video?user=a,pass=x,channel={}",
        "http://nvr/video?user=a_password=x_channel={}",
        "rtmp://nvr/live?key=camera{}",
        "rtmp://nvr/live?streamkey=camera{}",
        "rtsp://nvr/onvif?profileToken=Profile_{}",
        "rtsp://nvr/onvif?profile_token=Profile_{}",
        "http://nvr/video?underpass={}",
        "rtsp://a:x@nvr:55{}/",
    ],
)
def test_each_stream_has_its_own_folder(address):
    assert served(address.format(1)) != served(address.format(2))


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:{}@nvr/hall",
        RECORDER.format("{}", 1),
        "http://nvr/flv?channel=1&user=admin&password={}",
        "http://nvr/video?access_token={}/a_b==&channel=1",
        "http://nvr/video?api_key={}",
        "http://nvr/video?loginpwd={}&channel=1",
        "srt://nvr:9000?passphrase={}",
    ],
)
def test_a_new_password_keeps_the_folder(address):
    assert len({served(address.format(each)) for each in ("x", "s3_cr.et!", "%26")}) == 1


@pytest.mark.parametrize(
    ("source", "values", "folders"),
    [
        ("${CAMERA}", ["rtsp://a:x@nvr/1", "rtsp://a:y@nvr/1", "rtsp://a:x@nvr/2", "0"], 3),
        ("rtsp://${CAMERA}/hall", ["north", "south"], 2),
        ("http://nvr/video?password=${CAMERA}&channel=1", ["x", "a&b=c", "a_b=c"], 1),
        ("http://nvr/video?p=${CAMERA_PASSWORD}", ["x", "y"], 1),
    ],
)
def test_a_variable_counts_unless_it_is_a_password(source, values, folders, monkeypatch):
    found = set()
    for value in values:
        monkeypatch.setenv("CAMERA", value)
        monkeypatch.setenv("CAMERA_PASSWORD", value)
        found.add(served(source))
    assert len(found) == folders


def test_a_folder_of_release_0_2_stays_with_the_first_stream_to_use_it(root):
    earlier = root / f"stream_{hashlib.blake2b(b'rtsp://nvr/', digest_size=4).hexdigest()}"
    earlier.mkdir()
    assert served(RECORDER.format("x", 1)) == earlier
    second = served(RECORDER.format("x", 2))
    assert second != earlier
    assert [served(RECORDER.format("new", channel)) for channel in (2, 1)] == [second, earlier]


def test_files_webcams_and_variables_keep_their_folders_of_release_0_2(root, monkeypatch):
    (home := root / "home").mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("CAMERA", "rtsp://nvr/1")
    (home / "site.toml").touch()
    for source, name in (("site.toml", str(home / "site.toml")), ("0", "0"), ("${CAMERA}",) * 2):
        (root / slug(name)).mkdir()
        assert served(source) == root / slug(name)
