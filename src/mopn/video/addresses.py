"""Recognising URLs, filling environment variables into them, and keeping them out of messages.

Any part of a URL may hold a password, so no message shows any part of one.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Self
from urllib.parse import quote

from mopn.errors import MopnError

SCHEME = re.compile(r"\s*([a-z][a-z0-9+]+)://", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{(\w+)\}")
DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
# What follows the scheme, split as FFmpeg does. urllib refuses some passwords that FFmpeg takes.
AFTER_SCHEME = re.compile(
    r"(?P<login>[^/?#]*@)?(?P<host>\[[^]]+\]|[^:/?#@]+)(:(?P<port>[0-9]{0,5}))?(?P<path>[/?#].*)?"
)
# Left as it is in a query's value: it means nothing there, and some cameras decode nothing.
PLAIN_IN_QUERY = "!$'()*,/:=?@"
# Signs that a text is meant as a URL, however badly it is typed.
ADDRESS_SIGNS = re.compile(
    r"""
    :// | \b[a-z][a-z0-9+]+:[/\\]                   # a scheme, which is longer than a drive letter
    | \b(rtsps?|rstps?|rtmps?|ht+ps?)(:|;|//|\\\\)  # or one with wrong punctuation
    | :(?![/\\]).*@ | ^[^/\\]*@[\w.-]+[:/]          # a login, or its end
    | \?\S+=                                        # a query
    | (pass(word|wd)?|pwd|token|secret|auth|key)=   # a secret in a path
    | ^\W*(\d+\.){3}\d+[:/] | \w:\d+/               # a host or a port, and then a path
    """,
    re.IGNORECASE | re.VERBOSE,
)
HIDDEN = "(an address)"


def scheme_of(name: str) -> str | None:
    """The scheme of a URL in lower case, or None if `name` is not a URL."""
    found = SCHEME.match(name)
    return found[1].lower() if found else None


@dataclass(frozen=True, repr=False)
class Address:
    """A stream's URL in parts, and the certificate that it is trusted with."""

    scheme: str
    login: str  # "user:password@", or empty
    authority: str  # the host and the port, as they were typed
    path: str  # with the query
    host: str
    port: int
    fingerprint: str | None = field(default=None, kw_only=True)

    @classmethod
    def parse(cls, url: str, fingerprint: str | None = None) -> Self:
        scheme, _, rest = url.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in DEFAULT_PORTS:
            raise MopnError(f"cannot read {scheme} streams: expected {', '.join(DEFAULT_PORTS)}")
        parts = AFTER_SCHEME.fullmatch(rest)
        if not parts or int(parts["port"] or 0) >= 2**16:
            raise MopnError(
                "the address has no valid host and port. "
                "If its password holds / ? or #, put that in the environment and write ${NAME}"
            )
        login, path = parts["login"] or "", parts["path"] or ""
        authority = rest.removeprefix(login).removesuffix(path)
        port = int(parts["port"] or DEFAULT_PORTS[scheme])
        host = parts["host"].strip("[]")
        return cls(scheme, login, authority, path, host, port, fingerprint=fingerprint)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.login}{self.authority}{self.path}"

    @property
    def is_rtsp(self) -> bool:
        return self.scheme in ("rtsp", "rtsps")

    @property
    def uses_tls(self) -> bool:
        return self.scheme in ("rtsps", "https")


def _escaped(value: str, before: str, after: str) -> str:
    """Percent-encode what would change the meaning of a URL, with `value` between these texts."""
    scheme = scheme_of(before)
    if scheme is None:
        return value
    so_far = before.partition("://")[2]
    if not re.search(r"[/?#]", so_far):
        is_in_login = re.match(r"[^/?#]*@", after)
        return quote(os.fsencode(value), safe="") if is_in_login else value
    if re.search(r"\?.*=[^&]*$", so_far):
        return quote(os.fsencode(value), safe=PLAIN_IN_QUERY)
    # An RTSP path is sent as it is, but HTTP's ends at a #.
    return value.replace("#", "%23") if scheme in ("http", "https") else value


def from_environment(text: str) -> str:
    """Fill in each `${NAME}`. In a URL's login or a query's value, it is percent-encoded."""
    filled = ""
    while found := VARIABLE.search(text):
        if found[1] not in os.environ:
            raise MopnError(f"the environment variable {found[1]} is not set")
        if not os.environ[found[1]].strip():
            raise MopnError(f"the environment variable {found[1]} is empty")
        filled += text[: found.start()]
        text = text[found.end() :]
        filled += _escaped(os.environ[found[1]], filled, text)
    return filled + text


def looks_like_address(text: str) -> bool:
    """Whether `text` is a URL, or a mistyped one, and not the name of a file that exists."""
    return bool(ADDRESS_SIGNS.search(text)) and not os.path.lexists(text)


def hide_addresses(message: str, typed: Iterable[str]) -> str:
    """Take all URLs out of a message, even mistyped ones.

    `typed` are the user's arguments. They are looked for whole, because they may hold spaces, and
    as paths, which lose the double slash that gave them away.
    """
    forms = set()
    for argument in typed:
        text = re.sub(r"^--[\w-]+=", "", argument)
        if looks_like_address(text):
            path = PurePath(text)
            forms |= {text, repr(text)[1:-1], str(path)}
            if len(path.parts) > 2 or looks_like_address(str(path.parent)):
                forms.add(str(path.parent))  # as in "there is no folder ..."
    for form in sorted(forms, key=len, reverse=True):
        message = message.replace(form, HIDDEN)
    words = message.split(" ")
    return " ".join(HIDDEN if looks_like_address(word.rstrip(":,")) else word for word in words)
