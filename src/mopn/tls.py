"""Deciding whether to trust a camera's or a broker's certificate, and saying why not."""

import hashlib
import re
import socket
import ssl
from collections.abc import Callable

from mopn.errors import UsageError

# By OpenSSL's number for each way in which verifying fails.
CERTIFICATE_FAULTS = {
    9: "is not valid yet",
    10: "has expired",
    18: "is self-signed",
    62: "is for another name",
    64: "is for another address",
}


class _OtherCertificateError(ssl.SSLError):
    """A server's certificate does not have the fingerprint that the user gave."""


def parse_fingerprint(text: str) -> str:
    """Returns a SHA-256 fingerprint as plain hex, from any form that browsers and openssl show."""
    digits = re.sub(r"[\s:]", "", text.rpartition("=")[2]).lower().removeprefix("sha256")
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise UsageError("a fingerprint is a certificate's SHA-256 digest: 64 hexadecimal digits")
    return digits


def _fingerprint_of(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()


def _unverified_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.set_ciphers("DEFAULT:@SECLEVEL=1")  # older cameras have short keys, and only RSA
    return context


def client_context(fingerprint: str | None) -> ssl.SSLContext:
    """Trusts what this machine's authorities sign, or else only the certificate with `fingerprint`.

    That one's names and dates do not matter: on a camera they are seldom right.
    """
    if fingerprint is None:
        return ssl.create_default_context()

    class PinnedSocket(ssl.SSLSocket):
        def do_handshake(self, block: bool = False) -> None:
            super().do_handshake(block)
            if _fingerprint_of(self) != fingerprint:
                raise _OtherCertificateError

    context = _unverified_context()
    context.sslsocket_class = PinnedSocket
    return context


def explain_refusal(
    error: ssl.SSLError, host: str, connect: Callable[[], socket.socket], remedy: str
) -> str:
    """Says why a handshake failed, and how to trust the server's certificate, without naming it.

    `connect` makes a new TCP connection, over which the certificate is read and nothing is sent.
    `remedy` says where a fingerprint goes, with {} in its place.
    """
    try:
        with _unverified_context().wrap_socket(connect(), server_hostname=host) as connection:
            fingerprint = _fingerprint_of(connection)
    except OSError:
        return "it does not speak TLS 1.2 or later on that port"
    if isinstance(error, _OtherCertificateError):
        fault = "does not have the fingerprint that was given"
    elif isinstance(error, ssl.SSLCertVerificationError):
        fault = CERTIFICATE_FAULTS.get(error.verify_code, "is not from an authority trusted here")
    else:
        fault = "comes with outdated encryption"
    return f"its certificate {fault}. If that is its own, trust it: {remedy.format(fingerprint)}"
