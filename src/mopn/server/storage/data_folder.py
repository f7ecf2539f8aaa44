"""Chooses the folder for a service's data, and keeps a second service out of it."""

import hashlib
import re
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_data_path

from mopn.errors import MopnError
from mopn.files import read_text, write_text
from mopn.server.site import slug
from mopn.video.addresses import VARIABLE, from_environment, scheme_of

# The parts of an address that may change while its camera stays the same. A stream's `key` and an
# ONVIF profile's token are not among them, since they choose the picture.
LOGIN = re.compile(r"(?<=//)[^/?]*@")
PASSWORD_VARIABLE = re.compile(r"(?i)\$\{(\w*_)?(password|passwd|pass|pwd|pw)\}")
WORD_START = r"(?<![a-z0-9])(?<!profile[_-])"  # so not underpass or profile_token
CREDENTIAL = (
    rf"(?i)((?:password|passwd|passphrase|pwd|username|{WORD_START}"
    r"(?:user|usr|pass|auth|(?:access|auth)?token|(?:api|auth)_?key))=)"
)
NEXT_PARAMETER = r"[&;]|[_,][a-z0-9]+=[^=&]|$"  # some recorders join parameters with underscores
CREDENTIAL_IN_PATH = re.compile(rf"{CREDENTIAL}.*?(?=/|{NEXT_PARAMETER})")
CREDENTIAL_IN_QUERY = re.compile(rf"{CREDENTIAL}.*?(?={NEXT_PARAMETER})")
CREDENTIALS_OF_0_2 = r"(?i)(?<=//)[^/?]*@|\w*(user|pass|pwd|token|auth|key)\w*=[^&]*"
OWNER_FILE = "source"  # in a folder of release 0.2: which source has taken it over


def _digest(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=size).hexdigest()


def _without_credentials(address: str) -> str:
    path, mark, query = LOGIN.sub("", address).partition("?")
    return CREDENTIAL_IN_PATH.sub(r"\1", path) + mark + CREDENTIAL_IN_QUERY.sub(r"\1", query)


def _stream_name(source: str) -> str:
    """Names a stream's folder after its address, with variables filled in and no credentials."""
    # First as it was typed, where a variable's value cannot be mistaken for more parameters.
    typed = _without_credentials(PASSWORD_VARIABLE.sub("", source)) or source
    return f"stream_{_digest(_without_credentials(from_environment(typed)), 8)}"


def _name_in_0_2(source: str) -> str:
    """Returns the name that release 0.2 gave a stream's folder, which other streams may share."""
    if scheme_of(source):
        return f"stream_{_digest(re.sub(CREDENTIALS_OF_0_2, '', source), 4)}"
    return slug(source)


def default_data_folder(source: str) -> Path:
    """Finds the folder of a source or a site file. A camera's new password does not change it.

    A folder of release 0.2 is taken over by the first stream that asks for it.
    """
    root = user_data_path("mopn")
    if not (scheme_of(source) or VARIABLE.fullmatch(source)):
        path = Path(source)
        # Not for a webcam's link, which may lead to another device after each boot.
        return root / slug(str(path.resolve()) if path.is_file() or path.is_dir() else source)
    folder, earlier = root / _stream_name(source), root / _name_in_0_2(source)
    if folder.exists() or not earlier.exists():
        return folder
    owner = earlier / OWNER_FILE
    if not owner.exists():
        write_text(owner, folder.name)
    return earlier if read_text(owner) == folder.name else folder


def lock_data_folder(data: Path) -> BaseFileLock:
    """Makes the data folder, and keeps a second service out of it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(data / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise MopnError(f"another mopn is serving from {data}: stop it, or give --data") from None
    return lock
