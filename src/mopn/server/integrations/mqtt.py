"""Publishing to an MQTT broker, with Home Assistant's device discovery."""

import json
import logging
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from mopn.server.cameras.state import CameraState
from mopn.server.site import MqttEntry, slug

KEEP_ALIVE, EXPIRE_AFTER = 10, 30  # seconds
MOST_QUEUED = 1000
VERSION = version("mopn")

log = logging.getLogger(__name__)


def _sensors(state: CameraState) -> Iterator[tuple[str, str, float | None, str, str]]:
    """Each one's key, name, value, unit and state class."""
    yield "count", "People", state.count, "people", "measurement"
    yield "alerts", "Alerts", len(state.alerts), "alerts", "measurement"
    yield "problems", "Problems", int(state.problem is not None), "problems", "measurement"
    for name, zone in state.zones.items():
        yield f"zone_{slug(name)}", name, zone.count, "people", "measurement"
        if zone.per_m2 is not None:
            yield (
                f"density_{slug(name)}",
                f"{name} density",
                zone.per_m2,
                "people/m²",
                "measurement",
            )
    for name, line in state.lines.items():
        for way, total in (("in", line.entered), ("out", line.left)):
            yield f"{way}_{slug(name)}", f"{name} {way}", total, "people", "total_increasing"


class Mqtt:
    """The client has its own thread, and nothing here waits for the broker."""

    def __init__(self, entry: MqttEntry):
        self._entry, self._status = entry, f"{entry.prefix}/status"
        self._announced: dict[str, dict[str, Any]] = {}  # by camera: its sensors, as last sent
        self._session = 0  # goes up whenever discovery must be sent again
        self._sent_in: dict[str, int] = {}
        self.problem: str | None = None
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if entry.username:
            password = entry.password.get_secret_value() if entry.password else None
            client.username_pw_set(entry.username.get_secret_value(), password)
        if entry.tls:
            client.tls_set()
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.max_queued_messages_set(MOST_QUEUED)
        client.reconnect_delay_set(1, 15)
        client.on_connect, client.on_message = self._connected, self._heard
        client.on_connect_fail = lambda *_: self._complain("it cannot be reached")
        client.connect_async(entry.host, entry.port or (8883 if entry.tls else 1883), KEEP_ALIVE)
        client.loop_start()

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("MQTT broker: %s", problem)
        self.problem = problem

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            return self._complain(str(reason).lower())
        self.problem, self._session = None, self._session + 1
        client.subscribe(f"{self._entry.discovery_prefix}/status")
        client.publish(self._status, "online", qos=1, retain=True)
        return None

    def _heard(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._session += message.payload == b"online"  # Home Assistant has started

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._entry.prefix}/{slug(camera)}/{leaf}"

    def _discover(self, state: CameraState) -> None:
        device = f"{slug(self._entry.prefix)}_{slug(state.name)}"
        components = {
            key: {
                "platform": "sensor",
                "unique_id": f"{device}_{key}",
                "name": name,
                "state_topic": self._topic(state.name, key),
                "unit_of_measurement": unit,
                "state_class": state_class,
                "expire_after": EXPIRE_AFTER,
            }
            for key, name, _, unit, state_class in _sensors(state)
        }
        before = self._announced.get(state.name, {})
        if components == before and self._sent_in[state.name] == self._session:
            return
        self._announced[state.name], self._sent_in[state.name] = components, self._session
        config = {
            "device": {"identifiers": [device], "name": state.name, "manufacturer": "mopn"},
            "origin": {"name": "mopn", "sw_version": VERSION},
            "availability": [{"topic": self._status}, {"topic": self._topic(state.name, "status")}],
            "availability_mode": "all",
            # A component with nothing but its platform is removed.
            "components": {key: {"platform": "sensor"} for key in before} | components,
        }
        topic = f"{self._entry.discovery_prefix}/device/{device}/config"
        self._client.publish(topic, json.dumps(config), qos=1, retain=True)

    def publish(self, states: Iterable[CameraState]) -> None:
        """Values are never retained, so nobody is handed an old count."""
        if not self._client.is_connected():
            return
        for state in states:
            live = state.status == "live"
            self._client.publish(self._topic(state.name, "status"), "online" if live else "offline")
            if live:
                self._discover(state)
                for key, _, value, _, _ in _sensors(state):
                    if value is not None:
                        self._client.publish(self._topic(state.name, key), round(value, 2))

    def announce(self, camera: str, message: dict[str, Any]) -> None:
        self._client.publish(self._topic(camera, "event"), json.dumps(message), qos=1)

    def close(self) -> None:
        self._client.publish(self._status, "offline", retain=True)
        self._client.disconnect()
