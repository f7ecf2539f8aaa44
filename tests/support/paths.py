"""The checkout's folders, and the models that tests name."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/released"
# For tests of accuracy, as `Counter` and `--model` take it. New weights may change their results.
SHIPPED_MODEL = "fast"
# For tests that need a real network but not its accuracy. Its weights never change.
FROZEN_MODEL = RELEASED / "model-0.2.mopn"
