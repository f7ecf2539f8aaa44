"""An MQTT client that keeps whatever a test's own broker sends."""

from contextlib import contextmanager

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from services import free_port


class Listener(Client):
    def __init__(self):
        super().__init__(CallbackAPIVersion.VERSION2)
        self._heard = []
        self.on_message = lambda _client, _data, message: self._heard.append(message)

    def heard(self, topic):
        """The payloads so far, oldest first."""
        return [message.payload.decode() for message in self._heard if message.topic == topic]


@contextmanager
def broker_with_listener(processes):
    port = free_port()
    processes.broker(port)
    listener = Listener()
    listener.connect("127.0.0.1", port)
    listener.subscribe("#")
    listener.loop_start()
    try:
        yield listener
    finally:
        listener.disconnect()
        listener.loop_stop()
