"""The site file: cameras, and whom to tell about them."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from mopn.errors import MopnError
from mopn.scene.schema import Name, Positive
from mopn.scene.toml_file import BACKSLASHES, Entry, TomlFormat, up_to
from mopn.video.addresses import from_environment, scheme_of

MAX_CAMERAS, MAX_ADDRESSES = 256, 100


def _filled_in(secret: SecretStr) -> SecretStr:
    try:
        return SecretStr(from_environment(secret.get_secret_value()))
    except MopnError as error:
        raise ValueError(str(error)) from None


def _web_address(secret: SecretStr) -> SecretStr:
    if scheme_of(secret.get_secret_value()) not in ("http", "https"):
        raise ValueError("a webhook's address must begin with http or https")
    return secret


def _one_segment(name: str) -> str:
    if "/" in name or not name.strip("."):
        raise ValueError("it is part of addresses, so it must not hold a slash or be only dots")
    return name


def _no_escapes(given: object) -> object:
    r"""TOML reads the \n and the \t of "D:\new\test.toml" as a new line and a tab."""
    if isinstance(given, str) and re.search(r"[\x00-\x1f]", given):
        raise ValueError(BACKSLASHES)
    return given


Place = Annotated[Path, BeforeValidator(_no_escapes)]
Few = up_to(MAX_ADDRESSES)
Secret = Annotated[SecretStr, AfterValidator(_filled_in)]
Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]


def slug(name: str) -> str:
    """For folders, MQTT topics and Home Assistant: ASCII, and different for different names."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    digest = hashlib.blake2b(name.encode(errors="backslashreplace"), digest_size=4).hexdigest()
    return plain if plain == name else f"{plain}_{digest}".lstrip("_")


class CameraEntry(Entry):
    name: Annotated[Name, AfterValidator(_one_segment)]
    source: Annotated[Secret, BeforeValidator(_no_escapes)]
    scene: Place | None = None
    model: Place | None = None
    fps: Positive = 10
    megapixels: Positive | None = None
    every_frame: bool = False
    device: Literal["cpu", "cuda"] = "cpu"


class MqttEntry(Entry):
    host: Annotated[str, Field(pattern=r"^[\w.:-]+$")]
    port: Annotated[int, Field(gt=0, lt=2**16)] | None = None
    username: Secret | None = None
    password: Secret | None = None
    tls: bool = False
    prefix: Topic = "mopn"
    discovery_prefix: Topic = "homeassistant"


class Site(Entry):
    camera: Annotated[tuple[CameraEntry, ...], Field(min_length=1), up_to(MAX_CAMERAS)]
    data: Place | None = None
    password: Secret | None = None
    hosts: Annotated[tuple[str, ...], Few] = ()
    webhooks: Annotated[tuple[Annotated[Secret, AfterValidator(_web_address)], ...], Few] = ()
    apprise: Annotated[tuple[Secret, ...], Few] = ()
    adapt_minutes: Positive = 5
    mqtt: MqttEntry | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [camera.name.casefold() for camera in self.camera]
        for number, name in enumerate(names):
            if name in names[:number]:
                raise ValueError(f"camera {number + 1}: the name {name!r} is repeated")
        return self


SITE = TomlFormat(
    Site,
    tables={"camera": CameraEntry, "mqtt": MqttEntry},
    shapes={
        "camera": "tables headed [[camera]]",
        "mqtt": "one table headed [mqtt]",
        **dict.fromkeys(("hosts", "webhooks", "apprise"), 'a list ["...", "..."]'),
    },
)
