"""Who may ask, from which page, and how much."""

import asyncio
import base64
import ipaddress
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 2**20
WRONG_PASSWORD_PAUSE = 0.5  # seconds
OPEN_PATHS = ("/healthz",)
SAFEGUARDS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
OWN_CONTENT = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host == "localhost"


def _offered_password(authorization: str) -> bytes:
    kind, _, value = authorization.partition(" ")
    if kind.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if kind.lower() == "bearer" else b""


class Guard:
    """It stands before everything, websockets included."""

    def __init__(self, app: ASGIApp, password: str | None, hosts: Sequence[str]):
        self._app, self._password = app, password
        machine = socket.gethostname().lower()
        self._hosts = {machine, f"{machine}.local", *map(str.lower, hosts)}

    def _knows(self, authority: str) -> bool:
        """Any other name could be another site's, pointed at this machine."""
        with suppress(ValueError):
            host = urlsplit(f"//{authority}").hostname or ""
            return is_loopback(host) or bool(
                self._password and (_address(host) or host in self._hosts)
            )
        return False

    async def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._knows(host):
            return (
                400,
                "This host name is not known: list it in `hosts`, and set a password.",
            )
        followed_a_link = (
            scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        )
        foreign = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_a_link
        )
        if foreign or headers.get("origin", f"//{host}").partition("//")[2] != host:
            return 403, "Another site's page may not use this one."
        if self._password and scope["path"] not in OPEN_PATHS:
            offered = _offered_password(headers.get("authorization", ""))
            if not secrets.compare_digest(offered, self._password.encode()):
                await asyncio.sleep(WRONG_PASSWORD_PAUSE * bool(offered))
                return 401, "The password is needed."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return 413, f"A request may hold at most {MAX_BODY >> 20} MiB."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SAFEGUARDS)
                if scope["path"].startswith("/static"):
                    headers["Cache-Control"] = "no-cache"
                if scope["path"] != "/docs":  # that page has an inline script
                    headers["Content-Security-Policy"] = OWN_CONTENT
            await send(message)

        if refusal := await self._refusal(scope):
            status, detail = refusal
            challenge = {"WWW-Authenticate": 'Basic realm="mopn", charset="UTF-8"'}
            answer = JSONResponse({"detail": detail}, status, challenge if status == 401 else None)
            return await answer(scope, receive, send_guarded)
        return await self._app(scope, receive, send_guarded)
