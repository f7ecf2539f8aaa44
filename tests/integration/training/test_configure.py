"""Making a run's configuration without the command line."""

from dataclasses import replace
from typing import get_args

import layouts
import pytest

from mopn.errors import UsageError
from mopn.model.shipped import FAST_MODEL
from mopn.training.configure import configure
from mopn.training.options import DataOptions, RecipeName, RecipeOptions
from mopn.training.recipes import RECIPES

GENERAL = DataOptions(dataset="general")


def test_the_names_on_offer_are_those_of_the_recipes():
    assert list(get_args(RecipeName)) == list(RECIPES) == [each.name for each in RECIPES.values()]


def test_a_configuration_follows_the_options(tmp_path):
    layouts.mall(tmp_path)
    options = RecipeOptions(epochs=3, scale=0.5)
    config, initial_weights = configure(
        tmp_path, DataOptions(dataset="mall"), options, minutes=2, seed=7
    )
    assert (config.recipe, config.epochs, config.minutes, config.seed) == (RECIPES["fast"], 3, 2, 7)
    assert config.spec.working_size((640, 480)) == (320, 256)
    assert initial_weights.file == FAST_MODEL


@pytest.mark.parametrize(
    ("preset", "asked", "used"),
    [("fast", None, 4), ("paper", None, 15), ("fast", 2.5, 2.5), ("paper", "adaptive", None)],
)
def test_the_blur_is_the_users_or_the_recipes_or_the_data_sets(tmp_path, preset, asked, used):
    layouts.shanghaitech(tmp_path, "part_B")
    options = RecipeOptions(preset=preset, sigma=asked, start="imagenet")
    config, _ = configure(tmp_path, DataOptions(dataset="shanghaitech-b"), options)
    assert config.sigma == used


@pytest.mark.parametrize("options", [RecipeOptions(preset="paper"), RecipeOptions(scale=2)])
def test_the_general_mix_needs_a_variant_for_it_and_its_own_scale(tmp_path, options):
    with pytest.raises(UsageError, match="takes only the fast preset, and no --scale"):
        configure(tmp_path, GENERAL, options)


def test_any_recipe_with_a_variant_takes_the_general_mix_from_imagenet(tmp_path, monkeypatch):
    layouts.general(tmp_path, dense_stills=1, other_stills=1)
    variant = replace(RECIPES["fast"].general_variant, name="other")
    monkeypatch.setitem(RECIPES, "other", replace(RECIPES["paper"], general_variant=variant))
    config, initial_weights = configure(tmp_path, GENERAL, RecipeOptions(preset="other"))
    assert config.recipe is variant
    assert initial_weights.name.startswith("ImageNet")


def test_the_general_mix_cannot_be_scored(tmp_path):
    with pytest.raises(UsageError, match="no test frames"):
        GENERAL.load(tmp_path)


@pytest.mark.parametrize("scale", [0.2, 5, float("nan")])
def test_a_scale_out_of_range_is_refused(scale):
    with pytest.raises(UsageError, match="--scale must be from"):
        RecipeOptions(scale=scale)
