"""Count crowds in video, in real time, on an ordinary CPU."""

from importlib import import_module

from mopn.errors import IncompleteError, MopnError

TYPE_CHECKING = False  # importing `typing` would delay the handling of Ctrl-C
if TYPE_CHECKING:
    from mopn.counting.counter import Counter
    from mopn.counting.result import Result
    from mopn.scene.readings import Reading
    from mopn.scene.scene import Scene
    from mopn.video.memory import Frames

__all__ = ["Counter", "Frames", "IncompleteError", "MopnError", "Reading", "Result", "Scene"]

_LAZY_MODULES = {
    "Counter": "mopn.counting.counter",
    "Frames": "mopn.video.memory",
    "Result": "mopn.counting.result",
    "Reading": "mopn.scene.readings",
    "Scene": "mopn.scene.scene",
}


def __getattr__(name: str) -> object:
    """Imports a public class on first use, so that `mopn --help` does not wait for OpenCV."""
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'mopn' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)
