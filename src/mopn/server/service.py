"""Everything that runs, apart from the web server."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event as Flag
from threading import Thread

from filelock import FileLock, Timeout

from mopn.errors import MopnError
from mopn.scene.readings import Event
from mopn.scene.toml_file import entry_name
from mopn.server.cameras.camera import Camera
from mopn.server.cameras.state import CameraState, state_of
from mopn.server.integrations.mqtt import Mqtt
from mopn.server.integrations.notifications import receivers
from mopn.server.site import Site
from mopn.server.storage.history import History
from mopn.sinks.events import as_fields

TICK = 1.0  # seconds between writes of the history, and between MQTT messages
PARTING_SECONDS = 2  # for receivers to hear that their alerts have ended

log = logging.getLogger(__name__)


def _repeat(chore: Callable[[], None], stopped: Flag) -> None:
    while not stopped.wait(TICK):
        try:
            chore()
        except Exception:  # a service outlives any one try
            log.exception("a background task failed")


class Service:
    def __init__(self, site: Site, home: Path, data: Path):
        """Paths in `site` are relative to `home`."""
        self.site = site
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = FileLock(data / "lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise MopnError(
                f"another mopn is serving from {data}: stop it, or give --data"
            ) from None
        self.history = History(data / "history.sqlite")
        self._receivers = receivers(site)
        self._mqtt: Mqtt | None = None
        self.cameras: dict[str, Camera] = {}
        for index, entry in enumerate(site.camera):
            try:
                self.cameras[entry.name] = Camera(entry, home, data, self.history, self._announce)
            except MopnError as error:
                raise MopnError(f"{entry_name('camera', index, entry.name)}: {error}") from error

    def states(self) -> list[CameraState]:
        return [state_of(camera) for camera in self.cameras.values()]

    def _announce(self, camera: str, event: Event) -> None:
        self.history.announce(camera, event)
        text = f"{camera}: alert {event.happened}: {event.subject}, peak {event.peak:.2f}"
        log.warning("%s", text)
        message = {"camera": camera, **as_fields(event), "text": text}
        for receiver in self._receivers:
            receiver.post(message)
        if self._mqtt:
            self._mqtt.announce(camera, message)

    def _publish(self) -> None:
        if self._mqtt:
            self._mqtt.publish(self.states())

    @contextmanager
    def running(self) -> Iterator[None]:
        self._mqtt, stopped = Mqtt(self.site.mqtt) if self.site.mqtt else None, Flag()
        chores = (self.history.flush, self._publish)
        clocks = [Thread(target=_repeat, args=(chore, stopped), daemon=True) for chore in chores]
        parts: list[Camera | Thread] = [*self.cameras.values(), *clocks]
        for part in parts:
            part.start()
        try:
            yield
        finally:
            stopped.set()
            for camera in self.cameras.values():
                camera.stop()
            for part in parts:
                part.join()
            self.history.close()
            if self._mqtt:
                self._mqtt.close()
            deadline = time.monotonic() + PARTING_SECONDS
            while any(each.is_busy for each in self._receivers) and time.monotonic() < deadline:
                time.sleep(0.05)
            self._lock.release()
