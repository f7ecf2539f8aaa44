"""Everything that runs, apart from the web server."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mopn.drawing.options import OVERLAY_PRIVACY
from mopn.errors import MopnError
from mopn.scene.readings import Event
from mopn.scene.toml_file import entry_name
from mopn.server.cameras.camera import Camera
from mopn.server.cameras.state import CameraState, state_of
from mopn.server.integrations.mqtt import Mqtt
from mopn.server.integrations.notifications import Message, Receiver, receivers
from mopn.server.site import MqttEntry, Site
from mopn.server.storage.data_folder import lock_data_folder
from mopn.server.storage.history import History
from mopn.sinks.events import as_fields

TICK_SECONDS = 1.0  # between writes of the history, and between MQTT messages
SHUTDOWN_SECONDS = 2  # for receivers to hear that their alerts have ended

log = logging.getLogger(__name__)


def _repeat(task: Callable[[], None], stopped: threading.Event, wanted: threading.Event) -> None:
    """Runs `task` once a tick, or sooner if it is `wanted`, until `stopped` is set."""
    while True:
        wanted.wait(TICK_SECONDS)
        if stopped.is_set():
            return
        try:
            task()
        except Exception:  # the next tick may succeed
            log.exception("a background task failed")


class Service:
    """A site's cameras, their history, and the receivers and broker that hear from them."""

    def __init__(self, site: Site, home: Path, data: Path):
        """Paths in `site` are relative to `home`. Everything is stored under `data`."""
        self.site = site
        self._lock = lock_data_folder(data)
        self.history = History(data / "history.sqlite")
        # They hear of a start only once it is stored, so a kill cannot leave it without an end.
        self._receivers = receivers(site, self.history.wait_for_alerts)
        self._mqtt: Mqtt | None = None
        self.cameras: dict[str, Camera] = {}
        privacy = site.privacy or OVERLAY_PRIVACY
        for index, entry in enumerate(site.camera):
            try:
                self.cameras[entry.name] = Camera(
                    entry, home, data, self.history, self._announce, privacy
                )
            except MopnError as error:
                raise MopnError(f"{entry_name('camera', index, entry.name)}: {error}") from error

    def states(self) -> list[CameraState]:
        return [state_of(camera) for camera in self.cameras.values()]

    def _announce(self, camera: str, event: Event) -> None:
        self._tell(camera, self.history.announce(camera, event))

    def _tell(self, camera: str, event: Event) -> None:
        """Sends the start or end of an alert to the log and the receivers."""
        text = f"{camera}: alert {event.happened}: {event.subject}, peak {event.peak:.2f}"
        log.warning("%s", text)
        message = {"camera": camera, **as_fields(event), "text": text}
        for receiver in self._receivers:
            receiver.post(message)

    def _connect_mqtt(self, entry: MqttEntry) -> None:
        mqtt = self._mqtt = Mqtt(entry)

        def send(message: Message) -> bool:
            mqtt.announce(message["camera"], message)
            return True  # the client keeps it until the broker has it

        self._receivers.append(Receiver("MQTT", send, self.history.wait_for_alerts))

    def _publish(self) -> None:
        if self._mqtt:
            self._mqtt.publish(self.states())

    def _wait_for_receivers(self) -> None:
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        while any(each.is_busy for each in self._receivers) and time.monotonic() < deadline:
            time.sleep(0.05)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs a thread for each camera, one that saves the history, and one for MQTT."""
        if self.site.mqtt:
            self._connect_mqtt(self.site.mqtt)
        for alert in self.history.end_abandoned_alerts():
            self._tell(alert.camera, alert.as_end())
        stopped = threading.Event()
        timers = [
            threading.Thread(target=_repeat, args=(task, stopped, wanted), daemon=True)
            for task, wanted in (
                (self.history.flush, self.history.flush_wanted),
                (self._publish, stopped),
            )
        ]
        threads: list[Camera | threading.Thread] = [*self.cameras.values(), *timers]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopped.set()
            self.history.flush_wanted.set()
            for camera in self.cameras.values():
                camera.stop()
            for thread in threads:
                thread.join()
            self.history.close()
            self._wait_for_receivers()
            if self._mqtt:
                self._mqtt.close()
            self._lock.release()
