"""The choices that commands offer about pictures. It imports nothing slow, for `--help`."""

from typing import Literal

Privacy = Literal["blur", "background", "off"]

REPORT_PRIVACY: Privacy = "blur"  # unless one is chosen: reports are sent on
OVERLAY_PRIVACY: Privacy = "off"  # likewise, for overlays, previews and the server's live pictures
