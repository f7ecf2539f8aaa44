"""The commands that work for long refuse an output that another run is making."""

import pytest
from commands import train_command

from mopn import MopnError
from mopn.annotations.writing import export_suggestions
from mopn.files import lock_outputs


@pytest.mark.parametrize("name", ["train", "adapt", "ablate", "evaluate"])
def test_a_locked_output_is_refused(cli, mall, marked_clip, tmp_path, name):
    model, plot, data = tmp_path / "a.mopn", tmp_path / "a.png", (mall.root, "--dataset", "mall")
    command = {
        "train": train_command(mall.root, model),
        "adapt": ("adapt", marked_clip, "--labels", tmp_path / "a.csv", "-o", model),
        "ablate": ("ablate", *data, "-o", tmp_path),
        "evaluate": ("evaluate", *data, "--plot", plot),
    }[name]
    with lock_outputs([model, plot, tmp_path]):
        outcome = cli(*command)
    assert outcome.status == 1
    assert outcome.err.endswith("another run is writing it\n")
    assert not list(tmp_path.iterdir())


def test_suggestions_are_not_added_to_another_runs(tmp_path):
    export_suggestions([], tmp_path)
    with pytest.raises(MopnError, match="another run"):
        export_suggestions([], tmp_path)
