"""`mopn info`."""

import json
from dataclasses import replace

from mopn.model.file import ModelFile


def test_info_prints_the_card_as_text(cli, tmp_path):
    card = cli("info").out
    for part in (
        "BSD-2-Clause",
        "PETS",
        "Relative error",
        "Where it fails",
        "found for each scene",
    ):
        assert part in card
    model = ModelFile.read()
    replace(model, card=model.card.model_copy(update={"started_from": "\x1b[2J"})).write(
        tmp_path / "a.mopn"
    )
    assert "\\x1b[2J" in cli("info", tmp_path / "a.mopn").out
    assert json.loads(cli("info", "--json").out)["preset"] == "fast"
