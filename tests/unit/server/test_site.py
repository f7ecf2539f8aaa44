import pytest
from scenes import box, scene

from mopn import MopnError
from mopn.server.site import SITE

CAMERA = '[[camera]]\nname = "a"\nsource = "a.mp4"\n'


def test_a_site_file_as_people_save_it_reads_as_the_clean_one(tmp_path):
    (tmp_path / "a.toml").write_text('[[camera]]\nname = "1"\nsource = "0"\nfps = 2.5')
    (tmp_path / "b.toml").write_bytes(
        "\ufeff# Site\r\n\r\n[[Camera]]\r\nName = 1\r\n\tSOURCE = 0\r\nfps = '2.5'\r\n".encode()
    )
    assert SITE.read(tmp_path / "b.toml") == SITE.read(tmp_path / "a.toml")


def test_a_scene_and_a_site_at_their_limits_are_read(tmp_path):
    zones = [{"name": f"z{n}", "polygon": box(n, 0, n + 1, 480)} for n in range(200)]
    zones[0]["polygon"] = [[n / 4, n % 2] for n in range(1998)] + [[500, 400], [0, 400]]
    assert len(scene(tmp_path, zone=zones).geometry.zones) == 200
    cameras = "".join(CAMERA.replace('"a"', f'"{n}"') for n in range(256))
    (tmp_path / "site.toml").write_text(cameras)
    assert len(SITE.read(tmp_path / "site.toml").camera) == 256


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('fingerprint = "AB:CD"', r"camera 1 \('a'\): fingerprint: .* 64 hexadecimal digits"),
        (f'[mqtt]\nhost = "b"\nfingerprint = "{"a" * 64}"', "mqtt: a fingerprint needs tls"),
    ],
)
def test_a_fingerprint_that_would_check_nothing_is_refused(tmp_path, keys, cause):
    (tmp_path / "site.toml").write_text(CAMERA + keys)
    with pytest.raises(MopnError, match=cause):
        SITE.read(tmp_path / "site.toml")


def test_a_misspelt_time_zone_is_refused_with_the_right_name(tmp_path):
    (tmp_path / "site.toml").write_text('timezone = "Europe/Berln"\n' + CAMERA)
    with pytest.raises(MopnError, match=r"timezone: .* such as Europe/Berlin"):
        SITE.read(tmp_path / "site.toml")
