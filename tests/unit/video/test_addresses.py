import os
from unittest.mock import patch
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mopn
from mopn.video.addresses import Address, from_environment, hide_addresses
from mopn.video.source import open_any


@given(st.text("ab #&?/@:%+=;${}[]é", min_size=1).filter(str.strip))
def test_any_password_arrives_whole_in_a_login_or_a_query(password):
    with patch.dict(os.environ, SECRET=password, SERVER="http://host:81"):
        url = from_environment("http://me:${SECRET}@host/a?user=a@b&password=${SECRET}&c=1")
        on_server = from_environment("${SERVER}/a?password=${SECRET}")
    assert unquote(urlsplit(url).password) == password
    assert parse_qs(urlsplit(url).query) == {"user": ["a@b"], "password": [password], "c": ["1"]}
    assert parse_qs(urlsplit(on_server).query) == {"password": [password]}
    assert Address.parse(url).host == "host"


@pytest.mark.parametrize(
    ("template", "value", "filled"),
    [
        ("${V}", "rtsp://a:b@host/c?d=e&f", "rtsp://a:b@host/c?d=e&f"),
        ("rtsp://${V}/a?user=b@c", "host:81", "rtsp://host:81/a?user=b@c"),
        ("rtsp://host/${V}", "a/b@c?d=1&e=2", "rtsp://host/a/b@c?d=1&e=2"),
        ("http://host/a?b=1&${V}", "c=2&d=3", "http://host/a?b=1&c=2&d=3"),
        ("http://host/a?token=${V}", "a/b!@==", "http://host/a?token=a/b!@=="),
        ("rtsp://host/password=${V}_channel=1", "a#b", "rtsp://host/password=a#b_channel=1"),
        ("http://host/${V}/video", "a#b", "http://host/a%23b/video"),
    ],
)
def test_a_variable_may_also_hold_whole_parts(monkeypatch, template, value, filled):
    monkeypatch.setenv("V", value)
    assert from_environment(template) == filled


@pytest.mark.parametrize(
    ("url", "host", "port"),
    [("RTSPS://a:[b@c@[::1]/d", "::1", 322), (" http://host:81?a=b@c ", "host", 81)],
)
def test_an_address_is_split_without_being_changed(url, host, port):
    address = Address.parse(url)
    assert (address.host, address.port, address.url) == (host, port, url.strip().lower())


@pytest.mark.parametrize("name", ["rtsp//host/x?password=hunter2", "rtsp://me:hunter2#@host/x"])
def test_a_program_is_not_told_a_mistyped_password_either(name):
    with pytest.raises(mopn.MopnError, match="address") as refusal:
        open_any(name)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "name",
    ["hall.mp4", "/home/me@work/a.mp4", "photo@2x.png", r"C:\a@b\c.mp4", "http/day=1/08:00.mp4"],
)
def test_an_ordinary_name_stays_in_a_message(name):
    assert hide_addresses(f"cannot read {name}: no", [name]) == f"cannot read {name}: no"
