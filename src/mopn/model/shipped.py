"""The models that ship in the package. It imports little, because `mopn --help` reads it."""

from pathlib import Path

FAST_MODEL = Path(__file__).with_name("fast.mopn")
CAREFUL_MODEL = Path(__file__).with_name("careful.mopn")
SHIPPED_MODELS = {"fast": FAST_MODEL, "careful": CAREFUL_MODEL}


def locate_model(model: Path, home: Path = Path()) -> Path:
    """Finds the file that a user means: a shipped model by its name, or a path from `home`."""
    return SHIPPED_MODELS.get(str(model), home / model)
