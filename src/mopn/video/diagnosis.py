"""Asking a camera, without its login, what FFmpeg's errors leave unsaid."""

import re
import socket
from http.client import HTTPException, HTTPMessage, parse_headers

import av

from mopn.video.addresses import Address

ANSWER_SECONDS = 3


def answer_of(address: Address) -> HTTPMessage | None:
    """The headers with which a plain RTSP or HTTP server answers a request, or None if silent."""
    if address.is_rtsp:
        request = f"DESCRIBE rtsp://{address.authority}{address.path} RTSP/1.0\r\nCSeq: 1"
    else:
        request = f"GET /{address.path.removeprefix('/')} HTTP/1.1\r\nHost: {address.authority}"
    try:
        with socket.create_connection((address.host, address.port), ANSWER_SECONDS) as connection:
            connection.sendall(f"{request}\r\n\r\n".encode())
            with connection.makefile("rb") as answer:
                has_status = answer.readline(1000).startswith((b"RTSP/", b"HTTP/"))
                return parse_headers(answer) if has_status else None
    except (OSError, ValueError, HTTPException):
        return None


def cause_of(error: av.FFmpegError, address: Address) -> str:
    """Why a connection gave no packet. FFmpeg's own message would hold the address."""
    if isinstance(error, av.ExitError):
        return "it does not answer"
    if isinstance(error, av.InvalidDataError):
        return "it sends no video"
    headers = answer_of(address) or HTTPMessage()
    if isinstance(error, av.HTTPUnauthorizedError) and address.login:
        # Of several challenges, FFmpeg answers the last.
        challenge = " ".join(headers.get_all("WWW-Authenticate", [])).upper().split("DIGEST ")[-1]
        if algorithm := re.search(r'ALGORITHM\s*=\s*"?(SHA[\w-]+)', challenge):
            return (
                f"it asks for Digest authentication with {algorithm[1]}, which FFmpeg cannot do. "
                "Set the camera's digest algorithm to MD5"
            )
    if isinstance(error, OSError) and headers.get("Location", "").lower().startswith("https:"):
        return (
            "it redirects to an https address that cannot be reached, or whose certificate is "
            "not trusted. Give that address instead"
        )
    return str(error.strerror)
