"""Publishes to an MQTT broker, with Home Assistant's device discovery."""

import json
import logging
import socket
import ssl
import sys
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from mopn.scene.measures import Series
from mopn.server.cameras.state import CameraState, MeasurementState
from mopn.server.site import MqttEntry, slug
from mopn.tls import client_context, explain_refusal

PORT = 1883
TLS_PORT = 8883
KEEP_ALIVE = 10  # seconds
EXPIRE_AFTER = 30  # seconds without a value, until Home Assistant shows a sensor as unavailable
MAX_RECONNECT_DELAY = 15  # seconds
MAX_QUEUED = 1000  # messages
DECIMALS = 2
VERSION = version("mopn")

log = logging.getLogger(__name__)


class _Sensor(NamedTuple):
    """One number of a camera, as Home Assistant knows it."""

    key: str  # the last part of its topic
    name: str
    value: float | None
    unit: str
    is_total: bool = False
    needs_scene: bool = False  # it is unavailable while the scene is switched off


class _Discovery(NamedTuple):
    """What was last sent to describe a camera."""

    components: dict[str, Any]
    generation: int


def _as_sensor(measurement: MeasurementState) -> _Sensor:
    measure = measurement.measure
    key = measure.topic or measure.kind
    if measure.scope != "picture":
        key += f"_{slug(measurement.name)}"
    return _Sensor(
        key=key,
        name=Series(measure, measurement.name).label,
        value=measurement.value,
        unit=measurement.unit,
        is_total=measure.rollup == "sum",
        needs_scene=measure.scope != "picture",
    )


def _sensors(state: CameraState) -> list[_Sensor]:
    """Return a sensor for each published measurement, and for the camera's alerts and problems."""
    sensors = []
    for measurement in state.measurements:
        measure = measurement.measure
        has_no_area = measure.needs_floor and measurement.value is None  # it reaches the horizon
        if measure.published and not has_no_area:
            sensors.append(_as_sensor(measurement))
    # Left out, these would be deleted, with all that the user has built on them.
    sensors += [_as_sensor(each) for each in state.suspended or () if each.measure.published]
    alerts = len(state.alerts) if state.suspended is None else None
    return [
        *sensors,
        _Sensor("alerts", "Alerts", alerts, "alerts", needs_scene=True),
        _Sensor("problems", "Problems", int(state.problem is not None), "problems"),
    ]


def _availability(is_available: bool) -> str:
    return "online" if is_available else "offline"


class Mqtt:
    """Publishes states and alerts. The client has its own thread, so nothing here waits."""

    def __init__(self, entry: MqttEntry):
        self.problem: str | None = None
        self._entry = entry
        self._status_topic = f"{entry.prefix}/status"
        self._discoveries: dict[str, _Discovery] = {}  # by camera
        self._generation = 0  # goes up whenever discovery must be sent again
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if entry.username:
            password = entry.password.get_secret_value() if entry.password else None
            client.username_pw_set(entry.username.get_secret_value(), password)
        if entry.tls:
            client.tls_set_context(client_context(entry.fingerprint))
        client.will_set(self._status_topic, "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_QUEUED)
        client.reconnect_delay_set(max_delay=MAX_RECONNECT_DELAY)
        client.on_connect = self._on_connect
        client.on_message = self._on_home_assistant_status
        client.on_connect_fail = self._on_connect_fail
        port = entry.port or (TLS_PORT if entry.tls else PORT)
        client.connect_async(entry.host, port, KEEP_ALIVE)
        client.loop_start()

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("MQTT broker: %s", problem)
        self.problem = problem

    def _on_connect_fail(self, client: Client, _data: Any) -> None:
        error = sys.exception()  # paho passes none, but calls this while it handles one
        if not isinstance(error, ssl.SSLError):
            self._complain("it cannot be reached")
            return
        connect = partial(
            socket.create_connection, (client.host, client.port), client.connect_timeout
        )
        remedy = 'set fingerprint = "{}" under [mqtt]'
        self._complain(explain_refusal(error, client.host, connect, remedy))

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._complain(str(reason).lower())
            return
        self.problem = None
        self._generation += 1
        client.subscribe(f"{self._entry.discovery_prefix}/status")
        client.publish(self._status_topic, "online", qos=1, retain=True)

    def _on_home_assistant_status(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._generation += 1

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._entry.prefix}/{slug(camera)}/{leaf}"

    def _send_discovery(self, camera: str, sensors: list[_Sensor]) -> None:
        """Describe a camera's sensors to Home Assistant, unless it already knows them."""
        device = f"{slug(self._entry.prefix)}_{slug(camera)}"
        of_camera = [{"topic": self._status_topic}, {"topic": self._topic(camera, "status")}]
        of_scene = [*of_camera, {"topic": self._topic(camera, "scene")}]
        components = {
            sensor.key: {
                "platform": "sensor",
                "unique_id": f"{device}_{sensor.key}",
                "name": sensor.name,
                "state_topic": self._topic(camera, sensor.key),
                "unit_of_measurement": sensor.unit,
                "state_class": "total_increasing" if sensor.is_total else "measurement",
                "expire_after": EXPIRE_AFTER,
                **({"availability": of_scene} if sensor.needs_scene else {}),
            }
            for sensor in sensors
        }
        discovery = _Discovery(components, self._generation)
        before = self._discoveries.get(camera)
        if discovery == before:
            return
        self._discoveries[camera] = discovery
        # A component with nothing but its platform is removed.
        removals = {key: {"platform": "sensor"} for key in before.components} if before else {}
        config = {
            "device": {"identifiers": [device], "name": camera, "manufacturer": "mopn"},
            "origin": {"name": "mopn", "sw_version": VERSION},
            "availability": of_camera,
            "availability_mode": "all",
            "components": removals | components,
        }
        topic = f"{self._entry.discovery_prefix}/device/{device}/config"
        self._client.publish(topic, json.dumps(config), qos=1, retain=True)

    def publish(self, states: Iterable[CameraState]) -> None:
        """Send each camera's status and numbers. None is retained, so nobody gets an old count."""
        if not self._client.is_connected():
            return
        for state in states:
            live = state.status == "live"
            self._client.publish(self._topic(state.name, "status"), _availability(live))
            if not live:
                continue
            sensors = _sensors(state)
            self._send_discovery(state.name, sensors)
            scene = _availability(state.suspended is None)
            self._client.publish(self._topic(state.name, "scene"), scene)
            for sensor in sensors:
                if sensor.value is not None:
                    topic = self._topic(state.name, sensor.key)
                    self._client.publish(topic, round(sensor.value, DECIMALS))

    def announce(self, camera: str, message: dict[str, Any]) -> None:
        """Send the start or the end of an alert."""
        self._client.publish(self._topic(camera, "event"), json.dumps(message), qos=1)

    def close(self) -> None:
        self._client.publish(self._status_topic, "offline", retain=True)
        self._client.disconnect()
