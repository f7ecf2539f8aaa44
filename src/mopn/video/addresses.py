"""Recognising URLs, and filling environment variables into them.

Any part of a URL may hold a password, so no message shows any part of one.
"""

import os
import re
from urllib.parse import quote

from mopn.errors import MopnError

ADDRESS = re.compile(r"\s*([a-z][a-z0-9+]+)://", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{(\w+)\}")


def scheme_of(name: str) -> str | None:
    """The scheme of a URL in lower case, or None if `name` is not a URL."""
    found = ADDRESS.match(name)
    return found[1].lower() if found else None


def from_environment(text: str) -> str:
    """Fill in each `${NAME}`. In a URL's user and password, the value is percent-encoded."""
    login_ends = text.rfind("@") if scheme_of(text) else 0

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise MopnError(f"the environment variable {found[1]} is not set")
        if not os.environ[found[1]].strip():
            raise MopnError(f"the environment variable {found[1]} is empty")
        in_login = found.end() <= login_ends
        return quote(os.environ[found[1]], safe="") if in_login else os.environ[found[1]]

    return VARIABLE.sub(value, text)
