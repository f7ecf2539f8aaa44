"""`mopn serve`: cameras counted for ever, behind a web app."""

import logging
import os
import socket
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mopn.cli.counting import DEFAULT_OPTIONS, EngineFlags, FingerprintFlag, PrivacyFlag, SceneFlag
from mopn.cli.terminal import say, stop_requests
from mopn.errors import MopnError, UsageError

if TYPE_CHECKING:
    from mopn.server.site import Site

DEFAULT_NAME = "camera"
SHUTDOWN_SECONDS = 2  # for requests in progress to finish


def _site_of_one_camera(keys: dict[str, Any], timezone: str | None) -> "Site":
    """Makes a site from the command's options, as if they were one camera's keys in a file."""
    from mopn.server.site import SITE
    from mopn.video.source import open_any

    open_any(keys["source"])  # a mistyped file is refused now, not shown as offline for ever
    if keys["scene"] and not keys["scene"].is_file():
        raise MopnError(
            f"cannot read {keys['scene']}: No such file; to draw a new scene, leave --scene out"
        )
    camera = {key: value for key, value in keys.items() if value is not None}
    try:
        return SITE.check({"camera": [camera], "timezone": timezone}, "the options")
    except MopnError as error:
        raise UsageError(str(error)) from None


def _password(site: "Site", host: str) -> str | None:
    """Finds the web app's password, without which only a loopback `host` is allowed."""
    from mopn.server.web.guard import is_loopback

    password = os.environ.get("MOPN_PASSWORD", "")
    if password.strip():
        return password
    if site.password:
        return site.password.get_secret_value()
    if "MOPN_PASSWORD" in os.environ:
        raise UsageError("the password is empty: set MOPN_PASSWORD to one, or unset it")
    if not is_loopback(host):
        raise UsageError(f"others could watch the cameras on {host}: set MOPN_PASSWORD first")
    return None


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise MopnError(f"cannot listen on {host}, port {port}: {error}") from error


def serve(
    source: str,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    data: Path | None = None,
    name: str = DEFAULT_NAME,
    fps: float | None = None,
    privacy: PrivacyFlag = None,
    timezone: str | None = None,
    fingerprint: FingerprintFlag = None,
    scene: SceneFlag = None,
    options: EngineFlags = DEFAULT_OPTIONS,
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
    timezone
        A single camera's, such as Europe/Berlin, for its pages and downloads.
    """
    import uvicorn

    from mopn.server.service import Service
    from mopn.server.site import SITE
    from mopn.server.storage.data_folder import default_data_folder
    from mopn.server.web.app import build_app
    from mopn.video.addresses import scheme_of

    if source.lower().endswith(".toml") and not scheme_of(source):
        is_given = [each is not None for each in (fps, scene, fingerprint, timezone)]
        if any(is_given) or name != DEFAULT_NAME or options != DEFAULT_OPTIONS:
            raise UsageError("with a site file, set each camera's name, scene and options there")
        site = SITE.read(Path(source))
        home = Path(source).absolute().parent
    else:
        keys = {"name": name, "source": source, "scene": scene, "fps": fps, **asdict(options)}
        site = _site_of_one_camera(keys | {"fingerprint": fingerprint}, timezone)
        home = Path.cwd()
    if privacy:
        site = site.model_copy(update={"privacy": privacy})
    password = _password(site, host)
    if data is None:
        data = home / site.data if site.data else default_data_folder(source)
    data = data.absolute()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    with _listen(host, port) as listener, stop_requests() as stop:
        service = Service(site, home, data)
        settings = uvicorn.Config(
            build_app(service, password),
            lifespan="off",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        with service.running():
            url_host = f"[{host}]" if ":" in host else host
            url = f"http://{url_host}:{listener.getsockname()[1]}/"
            say(f"Open {url} in a browser. Data is in {data}.")
            if not stop.is_set():
                uvicorn.Server(settings).run([listener])
