"""Shapes whose class is one of several attributes, or that have several classes."""

import json

import pytest
from label_exports import HEAD, label_studio

from mopn import MopnError

FIRST = {1: [[20, 32]]}


def via(*attributes):
    """A point for each set of attributes, at x = 20, 40 and so on."""
    regions = [
        {"shape_attributes": {"name": "point", "cx": 20 * n, "cy": 32}, "region_attributes": each}
        for n, each in enumerate(attributes, 1)
    ]
    return "a.json", json.dumps({"b": {"filename": "b.jpg", "regions": regions}})


@pytest.mark.parametrize(
    ("head", "poster"),
    [
        ({"type": {"head": True}}, {"type": {"poster": True}}),
        ({"type": {"head": True, "poster": False}}, {"type": {"head": False, "poster": True}}),
        ({"type": {"hidden": True, "Head": True}}, {"type": {"hidden": True, "poster": True}}),
        ({"name": "", "type": {"head": True}}, {"name": "", "type": {"poster": True}}),
        ({"light": "good", "type": "head"}, {"light": "good", "type": "poster"}),
        ({"light": {"good": True}, "type": "head"}, {"type": "poster"}),
        ({"of": "person", "part": "head"}, {"of": "person", "part": "hand"}),
    ],
)
def test_a_poster_is_no_head_whichever_attribute_says_so(heads, head, poster):
    assert heads(via(head, poster)) == FIRST


@pytest.mark.parametrize(
    ("regions", "label"),
    [
        ([{"type": {"Kopf": True}}, {"type": {"Plakat": True}}], "kopf"),
        ([{"light": "good", "type": "Kopf"}, {"light": "good", "type": "Plakat"}], "kopf"),
        ([{"real": {"yes": True}}, {"poster": {"yes": True}}], "real=yes"),
        ([{"type": {"head": True}}, {"type": {}, "light": "good"}], "head"),
        ([{"type": {"head": True, "poster": True}}, {"type": {"poster": True}}], "head"),
    ],
)
def test_a_doubtful_class_must_be_named(heads, regions, label):
    with pytest.raises(MopnError, match="several classes"):
        heads(via(*regions))
    assert heads(via(*regions), label=label) == FIRST


def test_attributes_that_only_describe_people_lose_none(heads):
    regions = [{"id": "1", "type": "person"}, {"id": "2", "type": {"person": True, "dim": True}}]
    assert heads(via(*regions)) == {1: [[20, 32], [40, 32]]}


def test_a_label_studio_region_with_a_second_label_is_still_a_head(heads):
    (task,) = json.loads(label_studio(HEAD, "head")[1])
    results = task["annotations"][1]["result"]
    value = results[0]["value"] | {"rectanglelabels": ["hidden", "head"]}
    results.append(results[0] | {"value": value})
    assert heads(("a.json", json.dumps([task]))) == {1: [[40, 32]] * 2}
