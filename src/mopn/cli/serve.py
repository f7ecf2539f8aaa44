"""`mopn serve`."""

import hashlib
import logging
import os
import re
import socket
from pathlib import Path
from typing import TYPE_CHECKING

from mopn.cli.counting import CountingOptions
from mopn.cli.terminal import say, stop_requests
from mopn.errors import MopnError, UsageError

if TYPE_CHECKING:
    from mopn.server.site import Site

CREDENTIALS = r"(?i)(?<=//)[^/?]*@|\w*(user|pass|pwd|token|auth|key)\w*=[^&]*"


def _one_camera(source: str, name: str, fps: float | None, options: CountingOptions) -> "Site":
    from mopn.server.site import SITE
    from mopn.video.source import open_any

    open_any(source)  # a mistyped file is refused now, not shown as offline for ever
    given = {"name": name, "source": source, "fps": fps, **vars(options)}
    camera = {key: value for key, value in given.items() if value is not None}
    try:
        return SITE.check({"camera": [camera]}, "the options")
    except MopnError as error:
        raise UsageError(str(error)) from None


def _data_folder(source: str) -> Path:
    """One for each site file or source. A camera's new password does not change it."""
    from platformdirs import user_data_path

    from mopn.server.site import slug
    from mopn.video.addresses import scheme_of

    if scheme_of(source):
        place = re.sub(CREDENTIALS, "", source)
        identity = hashlib.blake2b(place.encode(errors="backslashreplace"), digest_size=4)
        return user_data_path("mopn") / f"stream_{identity.hexdigest()}"
    return user_data_path("mopn") / slug(
        str(Path(source).resolve()) if Path(source).exists() else source
    )


def serve(
    source: str,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    data: Path | None = None,
    name: str = "camera",
    fps: float | None = None,
    options: CountingOptions | None = None,
) -> None:
    """Count cameras for ever, with history, alerts and a web app.

    Parameters
    ----------
    source
        A stream's URL, a webcam's number, a file to play in a loop, or a site.toml.
    port
        The web app's port.
    host
        The address to listen on. Any but loopback needs MOPN_PASSWORD.
    data
        The folder for history, labels and adapted models.
    name
        The name of a single camera.
    fps
        Count a single camera at most this often each second: 10 if left out.
    """
    import uvicorn

    from mopn.server.service import Service
    from mopn.server.site import SITE
    from mopn.server.web.app import build_app
    from mopn.server.web.guard import is_loopback
    from mopn.video.addresses import scheme_of

    options, home = options or CountingOptions(), Path.cwd()
    if source.lower().endswith(".toml") and not scheme_of(source):
        if (name, fps, options) != ("camera", None, CountingOptions()):
            raise UsageError("with a site file, set each camera's name, scene, model and fps there")
        site, home = SITE.read(Path(source)), Path(source).absolute().parent
    else:
        site = _one_camera(source, name, fps, options)
    password = os.environ.get("MOPN_PASSWORD") or (
        site.password.get_secret_value() if site.password else None
    )
    if not password and not is_loopback(host):
        raise UsageError(f"others could watch the cameras on {host}: set MOPN_PASSWORD first")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise MopnError(f"cannot listen on {host}, port {port}: {error}") from error
    data = (data or (site.data and home / site.data) or _data_folder(source)).absolute()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    with listener, stop_requests() as stop:
        service = Service(site, home, data)
        settings = uvicorn.Config(
            build_app(service, password),
            lifespan="off",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=2,
        )
        with service.running():
            shown = f"[{host}]" if ":" in host else host
            say(
                f"Open http://{shown}:{listener.getsockname()[1]}/ in a browser. Data is in {data}."
            )
            if not stop.is_set():
                uvicorn.Server(settings).run([listener])
