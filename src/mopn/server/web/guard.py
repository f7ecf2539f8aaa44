"""The checks on every request: its host name, its origin, its password and its size."""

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

MAX_BODY_BYTES = 2**20
WRONG_PASSWORD_SECONDS = 0.5  # of delay, which slows guessing
OPEN_PATHS = ("/healthz",)  # they need no password
SECURITY_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
CONTENT_POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"
CHALLENGE = {"WWW-Authenticate": 'Basic realm="mopn", charset="UTF-8"'}


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _offered_password(authorization: str) -> bytes:
    """Takes the password from a Basic or Bearer header. It is empty if there is none."""
    kind, _, value = authorization.partition(" ")
    if kind.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if kind.lower() == "bearer" else b""


def _is_cross_site(scope: Scope, headers: Headers) -> bool:
    """Tells whether another site's page made the request. Following a link does not count."""
    host = headers.get("host", "")
    if "origin" in headers and headers["origin"].partition("//")[2] != host:
        return True
    followed_a_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_a_link


class Guard:
    """ASGI middleware that refuses unsafe requests, websockets too, and adds security headers."""

    def __init__(self, app: ASGIApp, password: str | None, hosts: Sequence[str]):
        self._app = app
        self._password = password
        machine = socket.gethostname().lower()
        self._hosts = {machine, f"{machine}.local", *map(str.lower, hosts)}

    def _is_known_host(self, authority: str) -> bool:
        """Checks a Host header against DNS rebinding. Without a password, only loopback passes."""
        try:
            host = urlsplit(f"//{authority}").hostname or ""
        except ValueError:
            return False
        if is_loopback(host):
            return True
        return bool(self._password) and (_ip_address(host) is not None or host in self._hosts)

    async def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        """Returns the status and the reason with which to refuse a request, or None."""
        headers = Headers(scope=scope)
        if not self._is_known_host(headers.get("host", "")):
            return 400, "This host name is not known: list it in `hosts`, and set a password."
        if _is_cross_site(scope, headers):
            return 403, "Another site's page may not use this one."
        if self._password and scope["path"] not in OPEN_PATHS:
            offered = _offered_password(headers.get("authorization", ""))
            if not secrets.compare_digest(offered, self._password.encode()):
                if offered:
                    await asyncio.sleep(WRONG_PASSWORD_SECONDS)
                return 401, "The password is needed."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"A request may hold at most {MAX_BODY_BYTES >> 20} MiB."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                if scope["path"].startswith("/static"):
                    headers["Cache-Control"] = "no-cache"
                if scope["path"] != "/docs":  # that page has an inline script
                    headers["Content-Security-Policy"] = CONTENT_POLICY
            await send(message)

        if refusal := await self._refusal(scope):
            status, detail = refusal
            answer = JSONResponse({"detail": detail}, status, CHALLENGE if status == 401 else None)
            return await answer(scope, receive, send_guarded)
        return await self._app(scope, receive, send_guarded)
