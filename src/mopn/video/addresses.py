"""Addresses may hold passwords, in any part. So no part of one is ever shown."""

import os
import re
from urllib.parse import quote

from mopn.errors import MopnError

ADDRESS = re.compile(r"\s*([a-z][a-z0-9+]+)://", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{(\w+)\}")


def scheme_of(name: str) -> str | None:
    return found[1].lower() if (found := ADDRESS.match(name)) else None


def from_environment(text: str) -> str:
    """Fills in each `${NAME}`. In an address's user and password, any character then works."""
    login_ends = text.rfind("@") if scheme_of(text) else 0

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise MopnError(f"the environment variable {found[1]} is not set")
        in_login = found.end() <= login_ends
        return quote(os.environ[found[1]], safe="") if in_login else os.environ[found[1]]

    return VARIABLE.sub(value, text)
