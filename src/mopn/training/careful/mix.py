"""The pictures that the careful model learns from, and the share of each kind."""

from functools import partial

from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.geometric import Photographs
from mopn.training.data.hard_negatives import Detailed
from mopn.training.data.pools import Blanks, Footage, Pool, RenderedScenes
from mopn.training.data.public_sets import PublicSets, torsos_to_heads

LIMITS = (
    "Someone whose head is out of view is missed, as are some who are dark on dark.",
    "Someone who is straight below a ceiling camera, or on a bicycle, may be missed.",
    "People in posters, mirrors and screens are counted, as are some mannequins and birds.",
    "A crowd of thousands whose heads are a few pixels wide is a fifth off, and at times more.",
)


def general_pools(sets: PublicSets) -> list[tuple[float, Pool]]:
    """Gives each pool, with its share of the tiles."""
    pasted = partial(CopyPaste, people=sets.people, person_heights_px=(22, 240))
    standing = [each for each in sets.everyday if len(each.heads) and not each.ignored]
    busy_and_empty = Detailed(Photographs(sets.empty, (0.6, 2.6)), pattern_chance=0.1)
    return [
        (0.19, pasted(Photographs(sets.streets, (0.5, 1.5)), chance=0.1, max_people=10)),
        (0.02, Photographs(sets.streets, (0.3, 0.5))),
        (0.14, Photographs(sets.packed_crowds, (0.6, 2.2), aim_chance=0.4)),
        (0.03, Photographs(sets.packed_crowds, (0.25, 0.6))),
        (0.07, pasted(Photographs(sets.stations, (0.6, 1.8)), chance=0.15, max_people=10)),
        (0.08, Photographs(sets.hard_hats, (0.55, 1.3))),
        (0.12, pasted(Photographs(sets.coco, (0.45, 1.4)), chance=0.2, max_people=20)),
        (0.005, Photographs(standing, (0.6, 1.6))),
        (0.01, Photographs(sets.pavements, (0.5, 1.1))),
        (0.025, Photographs(sets.overhead, (1.0, 3.5), aim_chance=1)),
        (0.012, Photographs(sets.thermal, (1.0, 3.0))),
        (0.01, Footage(sets.ucsd.train, (1.8, 3.6), to_heads=torsos_to_heads)),
        (0.13, pasted(Photographs(sets.empty, (0.7, 2.0)), chance=1, max_people=60)),
        (0.13, pasted(busy_and_empty, chance=0.2, max_people=10)),
        (0.018, RenderedScenes()),
        (0.01, pasted(Blanks(), chance=0.2, max_people=10)),
    ]


def hard_negative_pools(sets: PublicSets) -> list[tuple[float, Pool]]:
    """Gives small things among a few people. Without these, a cone or a pigeon is a person."""
    outdoors = Photographs(sets.outdoors, (0.8, 2.2))
    streets = Photographs(sets.streets, (0.5, 1.3), aim_chance=0)
    cluttered = partial(CopyPaste, people=sets.objects, chance=1, person_heights_px=(16, 110))
    pasted = partial(CopyPaste, people=sets.people, person_heights_px=(45, 180))
    return [
        (0.75, pasted(cluttered(outdoors, max_people=30), chance=0.75, max_people=40)),
        (0.25, cluttered(streets, max_people=16)),
    ]
