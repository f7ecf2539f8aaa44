"""Copy-paste augmentation: pasting cut-out people into shots.

Without it the network learns the shortcut "this kind of place is empty", and misses lone people
on a lawn. Pasted people also move against their background, as moved stills do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Picture, Points, as_points, size_of
from mopn.training.data.cutouts import Cutout
from mopn.training.data.hard_negatives import headless_body, street_furniture
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, View, log_uniform, placed
from mopn.training.data.store import FrameStore
from mopn.video.frame import resize

MIN_SIDE_PX = 4  # of a pasted cut-out


@dataclass(frozen=True)
class CopyPasteSettings:
    """How people are pasted. A pair is a range, and a height is a pasted person's.

    Each shot has a tilt, from 0 for a camera at eye height to 1 for one that looks steeply down.
    """

    person_heights_px: tuple[float, float] = (26, 300)
    """The typical height in a shot, unless the pool states its own."""
    height_variation: tuple[float, float] = (0.8, 1.2)
    """The factor on that for each person."""
    thinning: float = 0.9
    """The number of people falls with this power of their height."""
    group_chance: float = 0.4
    """The share of people who stand beside the one before."""
    group_spread: float = 0.3
    """The deviation of the gap across, between two of a group, in heights."""
    group_depth: float = 0.02
    """The same down the picture, with no tilt."""
    group_depth_by_tilt: float = 0.2
    """What a full tilt adds to that."""
    speed: tuple[float, float] = (0.01, 0.4)
    """The deviation of people's speed across, in heights a frame. Down the picture it is half."""
    candidates: int = 4
    """Cut-outs drawn for each person. The first that is large enough is used, or the largest."""
    max_enlargement: float = 1.3
    """A cut-out that needs more than this is not large enough: it would be a smear."""
    furniture_chance: float = 0.25
    """The share of people who are replaced by street furniture, a hard negative."""
    furniture_height: tuple[float, float] = (0.3, 1.5)
    """Its size, in heights."""
    headless_chance: float = 0.1
    """The share who are replaced by a body without a head, another hard negative."""
    headless_height: tuple[float, float] = (0.15, 0.5)
    """Its size, in heights."""
    breadth: tuple[float, float] = (0.9, 1.25)
    """The factor on a cut-out's width."""
    breadth_by_tilt: float = 0.35
    """The share by which a full tilt widens it further."""
    lean: float = 0.03
    """The deviation of the head's offset from above the feet, in heights."""
    lean_by_tilt: float = 0.07
    """What a full tilt adds to that."""
    taper_by_tilt: float = 0.12
    """The share of the width that a full tilt takes from each side at the feet."""
    exposure: tuple[float, float] = (0.45, 1.4)
    """The factor on a cut-out's brightness."""
    max_haze: float = 0.45
    """The greatest share of the background's colour that is mixed into it."""
    background_patch_px: tuple[int, int] = (16, 32)
    """The width and height of the patch, at the head, whose mean is that colour."""
    blur_chance: float = 0.4
    """The share of cut-outs that are blurred."""
    blur_sigma_px: tuple[float, float] = (0.5, 1.1)
    """By how much."""
    occlusion_chance: float = 0.2
    """The share whose lower part is hidden, as by a counter or a bench."""
    visible_share: tuple[float, float] = (0.25, 0.6)
    """How much of their height is left."""
    hiding_opacity: float = 0.7
    """What is covered by at least this opacity is hidden."""


SETTINGS = CopyPasteSettings()


def _scatter_heads(rng: Rng, people: int, side: int, height_px: float, tilt: float) -> Points:
    """Draws places for heads, some in groups. The farthest come first, to be pasted over."""
    lowest = 0.95 - 0.3 * height_px / side  # leaves room for the shoulders
    heads = rng.uniform(-0.05, (1.05, lowest), (people, 2)) * side
    spread = (SETTINGS.group_spread, SETTINGS.group_depth + SETTINGS.group_depth_by_tilt * tilt)
    for number in range(1, people):
        if rng.random() < SETTINGS.group_chance:
            heads[number] = heads[number - 1] + rng.normal(0, spread) * height_px
    return heads[heads[:, 1].argsort()]


def _distort(cutout: Cutout, rng: Rng, height_px: float, tilt: float) -> Cutout:
    """Scales a cut-out to a height, changes its exposure, and leans, tapers and mirrors it."""
    size = np.array(size_of(cutout.picture))
    breadth = rng.uniform(*SETTINGS.breadth) * (1 + SETTINGS.breadth_by_tilt * tilt)
    width, height = np.maximum(size * height_px / size[1] * (breadth, 1), MIN_SIDE_PX).astype(int)
    exposure = log_uniform(rng, *SETTINGS.exposure)
    picture = cv2.convertScaleAbs(resize(cutout.picture, (width, height)), alpha=exposure)
    opacity = resize(cutout.opacity, (width, height))
    head = cutout.head * (width, height) / size

    lean = rng.normal(0, SETTINGS.lean + SETTINGS.lean_by_tilt * tilt) * height
    taper = SETTINGS.taper_by_tilt * tilt * width
    corners = as_points([(0, 0), (width, 0), (width, height), (0, height)])
    moved_corners = corners + as_points([(lean, 0), (lean, 0), (-taper, 0), (taper, 0)])
    moved_corners[:, 0] *= rng.choice([-1, 1])
    moved_corners -= moved_corners.min(axis=0)
    homography = cv2.getPerspectiveTransform(corners, moved_corners)
    extent = (int(moved_corners[:, 0].max()) + 1, height)
    return Cutout(
        cv2.warpPerspective(picture, homography, extent, borderMode=cv2.BORDER_REPLICATE),
        cv2.warpPerspective(opacity, homography, extent),
        cv2.perspectiveTransform(head[None], homography)[0] if len(head) else head,
    )


def _blend_in(cutout: Cutout, rng: Rng, background: Picture, head: Points) -> Cutout:
    """Tints, blurs and occludes a cut-out, since real people share their scene's light."""
    patch_width, patch_height = SETTINGS.background_patch_px
    x, y = np.clip(head, 0, len(background) - patch_width).astype(int)
    patch = background[y : y + patch_height, x : x + patch_width]
    tint = np.full_like(cutout.picture, cv2.mean(patch)[:3])
    haze = SETTINGS.max_haze * rng.random() ** 2
    picture = cv2.addWeighted(cutout.picture, 1 - haze, tint, haze, 0)
    opacity = cutout.opacity
    if rng.random() < SETTINGS.blur_chance:
        sigma = rng.uniform(*SETTINGS.blur_sigma_px)
        picture = cv2.GaussianBlur(picture, (0, 0), sigma)
        opacity = cv2.GaussianBlur(opacity, (0, 0), sigma)
    rows = len(picture)
    if rng.random() < SETTINGS.occlusion_chance:
        rows = round(rows * rng.uniform(*SETTINGS.visible_share)) + 1
    return Cutout(picture[:rows], opacity[:rows], cutout.head)


def _walk(cutout: Cutout, rng: Rng, head: Points, speed_px: float, length: int) -> Points:
    """Draws a cut-out's top left corner in each frame, so that it passes `head` half-way."""
    velocity = rng.normal(0, (speed_px, speed_px / 2))
    if not len(cutout.head):  # hard negatives stand still
        velocity[:] = 0
    path = head + np.outer(np.arange(length) - (length - 1) / 2, velocity)
    corner_to_head = np.array(size_of(cutout.picture)) * (0.5, 0.1)
    return (path - corner_to_head).round().astype(int)


def _paste(
    view: View, cutout: Cutout, corner: Points, height_px: float, body_points: Sequence[float]
) -> View:
    """Draws a cut-out on the view's own picture. Those whom it hides lose their labels."""
    side = len(view.picture)
    left, top = corner
    height, width = cutout.opacity.shape
    in_view = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    in_cutout = np.s_[max(-top, 0) : max(side - top, 0), max(-left, 0) : max(side - left, 0)]
    cover = np.zeros((side, side), np.float32)
    cover[in_view] = cutout.opacity[in_cutout] / 255
    if cover[in_view].size:
        view.picture[in_view] = cv2.blendLinear(
            cutout.picture[in_cutout], view.picture[in_view], cover[in_view], 1 - cover[in_view]
        )
    if view.heads is None:
        return view
    heads, heights_px = view.labels()
    x, y = heads.astype(int).T
    below = np.outer(body_points, np.nan_to_num(heights_px)).astype(int)
    is_seen = (cover[np.minimum(y + below, side - 1), x] < SETTINGS.hiding_opacity).any(axis=0)
    return placed(
        view.picture,
        np.vstack([heads[is_seen], cutout.head + corner]),
        np.append(heights_px[is_seen], [height_px] * len(cutout.head)),
        view.ignored,
    )


@dataclass(frozen=True)
class CopyPaste:
    """Shots from `scenes`, to some of which people and hard negatives are added."""

    scenes: Pool
    people: Sequence[Cutout]
    chance: float  # the share of shots that get any
    max_people: int  # about the most in a crop, when they are smallest
    person_heights_px: tuple[float, float] = SETTINGS.person_heights_px
    # In heights below the head. Someone keeps their label while one of these points is seen.
    body_points: tuple[float, ...] = (0,)

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        """Draws a shot, and perhaps pastes people and hard negatives into it, far ones first."""
        shot = self.scenes.draw(rng, store, side, length)
        if not self.people or rng.random() >= self.chance:
            return shot
        typical_px = log_uniform(rng, *self.person_heights_px)
        tilt = rng.random() ** 2
        room = self.max_people * (SETTINGS.person_heights_px[0] / typical_px) ** SETTINGS.thinning
        people = 1 + int(rng.random() * (2 + room))
        heads = _scatter_heads(rng, people, side, typical_px, tilt)
        speed_px = log_uniform(rng, *SETTINGS.speed) * typical_px
        for head in heads:
            person_height_px = typical_px * rng.uniform(*SETTINGS.height_variation)
            cutout, height_px = self._choose(rng, person_height_px)
            cutout = _distort(cutout, rng, height_px, tilt)
            corners = _walk(cutout, rng, head, speed_px, length)
            cutout = _blend_in(cutout, rng, shot[0].picture, head)
            shot = [
                _paste(view, cutout, corner, height_px, self.body_points)
                for view, corner in zip(shot, corners, strict=True)
            ]
        return shot

    def _choose(self, rng: Rng, person_height_px: float) -> tuple[Cutout, float]:
        """Draws a person or a hard negative, and the height at which to paste it."""
        numbers = rng.integers(len(self.people), size=SETTINGS.candidates)
        person = max(
            (self.people[number] for number in numbers),
            key=lambda each: min(SETTINGS.max_enlargement * len(each.picture), person_height_px),
        )
        choice = rng.random()
        if choice < SETTINGS.furniture_chance:
            furniture = street_furniture(rng)
            return furniture, person_height_px * log_uniform(rng, *SETTINGS.furniture_height)
        if choice < SETTINGS.furniture_chance + SETTINGS.headless_chance:
            body = headless_body(person, rng)
            return body, person_height_px * rng.uniform(*SETTINGS.headless_height)
        return person, person_height_px
