"""People as a ceiling camera sees them, made from cut-outs of people seen from the side."""

from collections.abc import Sequence

import cv2
import numpy as np

from mopn.arrays import as_points, size_of
from mopn.training.data.cutouts import Cutout
from mopn.video.frame import resize

MIN_ASPECT = 2.2  # of a cut-out's height over its width: someone who stands, and is seen whole
HEAD_SHARE = 0.15  # of such a cut-out's height
# Each pair goes from a camera straight above to one that only looks steeply down.
BODY_LENGTHS = (0.25, 0.55)  # the share of the body's length that is left
FEET_WIDTHS = (0.55, 0.9)  # the same of its width at the feet, which are further away
HEAD_SINKING = (0.9, 0.3)  # the share of the head that lies over the shoulders
HAIR_SHARES = (0.3, 0.7)  # the share of the head, from its top, that is seen


def _from_above(person: Cutout, slant: float) -> Cutout:
    """Shortens and tapers the body, and sinks the head into it. A `slant` of 0 is straight down."""
    length, feet, sinking, hair = (
        float(np.interp(slant, (0, 1), pair))
        for pair in (BODY_LENGTHS, FEET_WIDTHS, HEAD_SINKING, HAIR_SHARES)
    )
    width, height = size_of(person.picture)
    neck = round(HEAD_SHARE * height)
    top = round((1 - sinking) * neck)
    size = (width, top + round(length * height))
    inset = (1 - feet) * width / 2
    homography = cv2.getPerspectiveTransform(
        as_points([(0, neck), (width, neck), (width, height), (0, height)]),
        as_points([(0, top), (width, top), (width - inset, size[1]), (inset, size[1])]),
    )
    body_opacity = person.opacity.copy()
    body_opacity[:neck] = 0
    picture = cv2.warpPerspective(person.picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpPerspective(body_opacity, homography, size)

    x = round(float(person.head[0, 0]))
    crown = np.zeros((neck, width), np.uint8)
    cv2.ellipse(crown, (x, neck // 2), (round(0.42 * neck), neck // 2), 0, 0, 360, 255, cv2.FILLED)
    seen = np.s_[: max(round(hair * neck), 1)]
    is_hair = resize(person.opacity[seen], (width, neck)) > 127
    head = resize(person.picture[seen], (width, neck)).copy()
    head[~is_hair] = cv2.mean(head, is_hair.view(np.uint8))[:3]
    picture[:neck][crown > 0] = head[crown > 0]
    opacity[:neck] = np.maximum(opacity[:neck], crown)
    return Cutout(picture, opacity, as_points([(x, neck / 2)]))


def from_above(people: Sequence[Cutout]) -> list[Cutout]:
    """Gives each standing person as seen from above, at slants that are spread evenly."""
    standing = [each for each in people if len(each.picture) > MIN_ASPECT * each.picture.shape[1]]
    slants = np.random.default_rng(0).random(len(standing))
    return list(map(_from_above, standing, slants.tolist()))
