"""Tells webhooks and Apprise services about alerts. Their addresses are secrets."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Full, Queue
from threading import Thread
from typing import Any

import apprise
import requests

from mopn.errors import MopnError
from mopn.server.site import Site

TIMEOUT = 5  # seconds
PAUSES = (0, 1, 5, 30)  # seconds before each try
MAX_WAITING = 200  # messages for each receiver

Message = dict[str, Any]

log = logging.getLogger(__name__)


class Receiver:
    """Delivers messages to one address, from a thread of its own, so a dead one stalls nothing."""

    def __init__(self, name: str, send: Callable[[Message], object], wait: Callable[[], None]):
        """`send` tells whether a message was taken. `wait` is called before each message."""
        self._name = name
        self._wait = wait
        self._send = send
        self._waiting: Queue[Message] = Queue(MAX_WAITING)
        Thread(target=self._deliver, name="mopn-notify", daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting.unfinished_tasks)

    def post(self, message: Message) -> None:
        """Queue a message, without waiting."""
        try:
            self._waiting.put_nowait(message)
        except Full:
            log.warning("%s is too far behind: an alert was dropped", self._name)

    def _try_after(self, message: Message, pause: float) -> bool:
        """Wait, send once, and tell whether the message was taken."""
        time.sleep(pause)
        with suppress(Exception):  # its text would hold the address
            return bool(self._send(message))
        return False

    def _deliver(self) -> None:
        while message := self._waiting.get():
            self._wait()
            if not any(self._try_after(message, pause) for pause in PAUSES):
                log.warning("%s did not take an alert after %d tries", self._name, len(PAUSES))
            self._waiting.task_done()


def _call_webhook(address: str, message: Message) -> bool:
    with requests.post(
        address, json=message, timeout=TIMEOUT, allow_redirects=False, stream=True
    ) as answer:
        return answer.status_code // 100 == 2


def _call_apprise(service: apprise.Apprise, message: Message) -> object:
    return service.notify(message["text"], "mopn", body_format=apprise.NotifyFormat.TEXT)


def receivers(site: Site, wait: Callable[[], None]) -> list[Receiver]:
    """Start a receiver for each of the site's webhooks and Apprise addresses."""
    for library in ("apprise", "urllib3"):  # they log addresses
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    found = [
        Receiver(f"webhook {number}", partial(_call_webhook, address.get_secret_value()), wait)
        for number, address in enumerate(site.webhooks, 1)
    ]
    for number, address in enumerate(site.apprise, 1):
        # Without this, messages point at an icon on Apprise's own servers.
        service = apprise.Apprise(asset=apprise.AppriseAsset(image_url_mask="", image_url_logo=""))
        if not service.add(address.get_secret_value()):
            raise MopnError(f"apprise {number}: Apprise does not know that kind of address")
        found.append(Receiver(f"apprise {number}", partial(_call_apprise, service), wait))
    return found
