"""The site file: cameras, and whom to tell about them."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from mopn.clock import time_zone
from mopn.drawing.options import Privacy
from mopn.engines.options import EngineOptions
from mopn.errors import MopnError
from mopn.model.shipped import locate_model
from mopn.scene.schema import Name, Positive
from mopn.scene.toml_file import BACKSLASHES, Entry, TomlFormat, up_to
from mopn.tls import parse_fingerprint
from mopn.video.addresses import from_environment, scheme_of

MAX_CAMERAS = 256
MAX_ADDRESSES = 100  # in each of `hosts`, `webhooks` and `apprise`


def _expand_variables(secret: SecretStr) -> SecretStr:
    """Fills in each `${NAME}` from the environment."""
    try:
        return SecretStr(from_environment(secret.get_secret_value()))
    except MopnError as error:
        raise ValueError(str(error)) from None


def _check_not_empty(secret: SecretStr) -> SecretStr:
    if not secret.get_secret_value().strip():
        raise ValueError("it is empty")
    return secret


def _check_fingerprint(text: str) -> str:
    try:
        return parse_fingerprint(text)
    except MopnError as error:
        raise ValueError(str(error)) from None


def _check_time_zone(name: str) -> str:
    try:
        time_zone(name)
    except MopnError as error:
        raise ValueError(str(error)) from None
    return name


def _check_web_address(secret: SecretStr) -> SecretStr:
    if scheme_of(secret.get_secret_value()) not in ("http", "https"):
        raise ValueError("a webhook's address must begin with http or https")
    return secret


def _check_path_segment(name: str) -> str:
    if "/" in name or not name.strip("."):
        raise ValueError("it is part of addresses, so it must not hold a slash or be only dots")
    return name


def _check_no_escapes(given: object) -> object:
    r"""Refuses control characters: TOML finds a new line and a tab in "D:\new\test.toml"."""
    if isinstance(given, str) and re.search(r"[\x00-\x1f]", given):
        raise ValueError(BACKSLASHES)
    return given


FilePath = Annotated[Path, BeforeValidator(_check_no_escapes)]
ADDRESS_LIMIT = up_to(MAX_ADDRESSES)
Secret = Annotated[SecretStr, AfterValidator(_expand_variables)]
FilledSecret = Annotated[Secret, AfterValidator(_check_not_empty)]
WebAddress = Annotated[Secret, AfterValidator(_check_web_address)]
Fingerprint = Annotated[str, AfterValidator(_check_fingerprint)]
Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]


def slug(name: str) -> str:
    """Makes an ASCII name for folders, MQTT and Home Assistant. Different names stay different."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    digest = hashlib.blake2b(name.encode(errors="backslashreplace"), digest_size=4).hexdigest()
    return plain if plain == name else f"{plain}_{digest}".lstrip("_")


class CameraEntry(Entry, EngineOptions):  # type: ignore[misc]  # mypy cannot see that it is frozen
    """One `[[camera]]` table. Each field of `EngineOptions` is a key too."""

    name: Annotated[Name, AfterValidator(_check_path_segment)]
    source: Annotated[FilledSecret, BeforeValidator(_check_no_escapes)]
    fingerprint: Fingerprint | None = None
    scene: FilePath | None = None
    fps: Positive = 10
    # These two are declared again only to add checks.
    model: FilePath | None = None
    megapixels: Positive | None = None

    def engine_options(self, home: Path) -> EngineOptions:
        """Returns the engine's options alone, with the model's path taken from `home`."""
        return self.with_model(self.model and locate_model(self.model, home))


class MqttEntry(Entry):
    """The `[mqtt]` table: a broker, and the topics to publish under."""

    host: Annotated[str, Field(pattern=r"^[\w.:-]+$")]
    port: Annotated[int, Field(gt=0, lt=2**16)] | None = None
    username: Secret | None = None
    password: Secret | None = None
    tls: bool = False
    fingerprint: Fingerprint | None = None
    prefix: Topic = "mopn"
    discovery_prefix: Topic = "homeassistant"

    @model_validator(mode="after")
    def _check_fingerprint_is_used(self) -> Self:
        if self.fingerprint and not self.tls:
            raise ValueError("a fingerprint needs tls = true")
        return self

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.password and not self.username:
            raise ValueError("`password` needs a `username`, or it cannot be sent")
        return self


class Site(Entry):
    """A whole site file. Its fields are the file's keys."""

    camera: Annotated[tuple[CameraEntry, ...], Field(min_length=1), up_to(MAX_CAMERAS)]
    data: FilePath | None = None
    timezone: Annotated[str, AfterValidator(_check_time_zone)] | None = None
    password: FilledSecret | None = None
    hosts: Annotated[tuple[str, ...], ADDRESS_LIMIT] = ()
    webhooks: Annotated[tuple[WebAddress, ...], ADDRESS_LIMIT] = ()
    apprise: Annotated[tuple[Secret, ...], ADDRESS_LIMIT] = ()
    adapt_minutes: Positive = 5
    privacy: Privacy | None = None
    mqtt: MqttEntry | None = None

    @model_validator(mode="after")
    def _check_names_differ(self) -> Self:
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
