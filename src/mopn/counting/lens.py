"""Noticing that a camera's lens is covered or blurred, by comparing with its usual picture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, GreyPicture, Mask

PATCHES = (12, 9)  # across and down: the parts of the picture that are judged one by one
PATTERN_SIDE = 8  # pixels to which a patch is reduced, so that blur and noise hardly change it
NEIGHBOURS = np.ones((3, 3), np.uint8)
SCENERY = slice(2, -2)  # the rows of patches between those in which cameras write the time


@dataclass(frozen=True)
class LensSettings:
    """What is taken for a cover or a blur. Greys are of 255.

    A patch's edges are its finest structure, and its detail is four times as coarse. A landmark is
    a patch with detail that has stayed the same for a while, with nobody in it.
    """

    min_detail: float = 1.3
    """Greys. A patch with less detail is blank. More finds rougher covers, and darker scenes."""
    grain_detail: float = 0.25
    """Times a patch's edges. With less detail, they are only grain."""
    noise_detail: float = 0.6
    """Times the picture's noise. With less detail, a patch is only noise."""
    max_noise_renewal: float = 3.0
    """Times the energy of the flattest patches. More change than this is not noise."""
    gradient_detail: float = 0.15
    """Times a patch's contrast. Light through a hand or a cloth gives it less detail."""
    min_contrast: float = 0.8
    """Greys. A patch with less has no pattern to recognise."""
    min_correlation: float = 0.75
    """A patch, or a whole picture, that agrees less with the usual one shows something else."""
    min_recognised: float = 0.25
    """A share of the patches that usually have detail. With fewer, it is another view."""
    min_patches: int = 6
    """The fewest patches that tell anything about the whole picture."""
    landmark_seconds: float = 1.5
    """For how long a patch must have stayed the same to be a landmark."""
    max_nobody: float = 0.3
    """A count that means nobody: in a landmark and the patch above it, or in the whole picture."""
    hidden_seconds: float = 30.0
    """A landmark that is hidden for longer, while the camera sees, is given up."""
    other_view_seconds: float = 2.0
    """Another view becomes the usual one after this. Until then, it may be a cover arriving."""
    max_cover_detail: float = 0.04
    """The share of `SCENERY` in which a whole cover may show detail."""
    min_spread: float = 5.0
    """Greys between light and dark parts. With less, even the usual view is not to be seen."""
    brightness_tolerance: float = 8.0
    """Greys. A blank patch that is this near to its usual brightness is bare floor."""
    max_black: float = 24.0
    """Greys. A blank picture that is no brighter shows nothing, however usual it is."""
    covered_share: float = 0.4
    """The share of the picture, and of its detail, that a partial cover must hide."""
    doubtful_share: float = 0.15
    """The share from which a cover may be on its way, and under which one is gone."""
    min_edges: float = 4.0
    """Greys. Weaker edges, as at dusk, are lost to any codec, and say nothing of the focus."""
    blurred_sharpness: float = 0.5
    """A share of the usual edges, under which the picture is blurred."""
    doubtful_sharpness: float = 0.65
    """The share under which a blur may be on its way, and above which one is over."""
    max_doubt_seconds: float = 20.0
    """If no cover or blur has come by then, the picture is taken as it is."""
    softening_seconds: float = 600.0
    """How slowly weaker edges become usual. A lens that fogs more slowly goes unnoticed."""
    learning_seconds: float = 10.0
    """How slowly stronger edges become usual, and another brightness."""
    relit_ratio: float = 1.25
    """A patch that is this many times brighter or darker is in another light."""
    relit_share: float = 0.4
    """The share of the recognised patches that must be, for the light to have changed."""
    settling_seconds: float = 5.0
    """After a change of light, in which gain and focus settle. A blur in that time is missed."""


SETTINGS = LensSettings()


class LensVerdict(NamedTuple):
    problem: Literal["covered", "blurred"] | None = None
    is_doubtful: bool = False  # there is no problem yet, but one may be on its way


def _patch_means(values: Array) -> Array:
    return cv2.resize(values, PATCHES, interpolation=cv2.INTER_AREA)


def _quantile(values: Array, share: float) -> float:
    """As numpy's, but without interpolating, which takes twenty times as long."""
    return float(np.sort(values, axis=None)[int(share * values.size)])


def _unpeopled(density: DensityMap) -> Mask:
    """Tells which patches hold no head, and no body of one."""
    people = _patch_means(density)
    people[1:] += people[:-1].copy()
    return people * (density.size / people.size) <= SETTINGS.max_nobody


class _Patches:
    """What is measured in each patch of one picture. Arrays have the patches' rows and columns."""

    def __init__(self, picture: GreyPicture, previous: "_Patches | None"):
        across, down = PATCHES
        size = (across * PATTERN_SIDE, down * PATTERN_SIDE)
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        squares = small.reshape(down, PATTERN_SIDE, across, -1).swapaxes(1, 2)
        pixels = squares.reshape(down, across, -1)
        self.brightness = pixels.mean(axis=2)
        self.contrast = pixels.std(axis=2)
        self.pattern = pixels - self.brightness[..., None]
        self.pattern /= np.maximum(self.contrast, SETTINGS.min_contrast)[..., None]

        # Every other pixel is sample enough.
        self._fine = cv2.Laplacian(picture, cv2.CV_16S, ksize=3)[::2, ::2] / np.float32(4)
        energy = _patch_means(self._fine**2)
        # Noise is what the flattest patches have, if it is new each time and not only at a cut.
        self._renewal = noise = 0.0
        if previous:
            flattest = _quantile(energy, 0.1)
            renewal = _quantile(_patch_means((self._fine - previous._fine) ** 2), 0.25) / 2
            is_movement = renewal > SETTINGS.max_noise_renewal * flattest
            self._renewal = 0 if is_movement else renewal
            noise = min(self._renewal, previous._renewal, flattest)
        self.edges = np.sqrt(np.maximum(energy - noise, 0))

        # The lesser of two axes, so that a letterbox's edge or a stripe is no detail.
        curvatures = (cv2.Sobel(small, -1, *order, scale=0.25) for order in ((2, 0), (0, 2)))
        detail = np.minimum(*(_patch_means(np.abs(curvature)) for curvature in curvatures))
        self.has_detail = (
            (detail > max(SETTINGS.min_detail, SETTINGS.noise_detail * noise**0.5))
            & (detail > SETTINGS.grain_detail * self.edges)
            & (detail > SETTINGS.gradient_detail * self.contrast)
        )

    @property
    def detailed_share(self) -> float:
        """The share of patches with detail, but for those in which a clock may be."""
        return float(self.has_detail[SCENERY].mean())

    @property
    def spread(self) -> float:
        """The greys between the picture's light parts and its dark ones."""
        return _quantile(self.brightness, 0.9) - _quantile(self.brightness, 0.1)


class _UsualPicture:
    """What each patch shows when nobody is in the way, and how sharply."""

    def __init__(self, patches: _Patches):
        self.brightness = patches.brightness.copy()
        self.has_detail = patches.has_detail.copy()
        self.pattern = patches.pattern.copy()
        self.contrast = patches.contrast.copy()
        self.edges = patches.edges.copy()
        self._seconds_seen = np.zeros_like(self.brightness)
        self._seconds_hidden = np.zeros_like(self.brightness)

    @property
    def landmarks(self) -> Mask:
        return self.has_detail & (self._seconds_seen >= SETTINGS.landmark_seconds)

    def learn(self, patches: _Patches, recognised: Mask, unpeopled: Mask, seconds: float) -> None:
        """Takes a picture in which the camera sees, `seconds` after the last."""
        quickly = min(seconds / SETTINGS.learning_seconds, 1)
        self.brightness += quickly * (patches.brightness - self.brightness)
        is_sharper = patches.edges > self.edges
        weight = recognised * np.where(is_sharper, quickly, seconds / SETTINGS.softening_seconds)
        self.edges += weight * (patches.edges - self.edges)
        self.contrast += weight * (patches.contrast - self.contrast)
        self.has_detail |= patches.has_detail & recognised

        self._seconds_seen += seconds * (recognised & unpeopled)
        self._seconds_hidden = np.where(recognised, 0, self._seconds_hidden + seconds)
        is_awaited = self.landmarks & (self._seconds_hidden <= SETTINGS.hidden_seconds)
        renewed = ~(recognised | is_awaited)
        self.has_detail[renewed] = patches.has_detail[renewed]
        self.pattern[renewed] = patches.pattern[renewed]
        self.contrast[renewed] = patches.contrast[renewed]
        self.edges[renewed] = patches.edges[renewed]
        self._seconds_seen[renewed] = 0

    def take_sharpness(self, patches: _Patches, recognised: Mask) -> None:
        """Makes a picture's edges the usual ones at once."""
        self.edges[recognised] = patches.edges[recognised]
        self.contrast[recognised] = patches.contrast[recognised]


class _Lighting:
    """Notes changes of light. In the dark, and under infrared, a sound camera is softer."""

    def __init__(self) -> None:
        self._at_last_change: _Patches | None = None
        self._seconds_since = math.inf

    @property
    def is_settling(self) -> bool:
        return self._seconds_since <= SETTINGS.settling_seconds

    def add(self, patches: _Patches, recognised: Mask, seconds: float) -> None:
        before = self._at_last_change = self._at_last_change or patches
        brightening = (patches.brightness + 1) / (before.brightness + 1)
        is_misted = patches.contrast < before.contrast  # which brightens too, and is no light
        is_brighter = (brightening > SETTINGS.relit_ratio) & ~is_misted
        is_relit = is_brighter | (brightening < 1 / SETTINGS.relit_ratio)
        self._seconds_since += seconds
        if is_relit[recognised].sum() > SETTINGS.relit_share * recognised.sum():
            self._at_last_change, self._seconds_since = patches, 0


def _shows_mostly(recognised: Mask, among: Mask) -> bool:
    return bool((recognised & among).sum() > SETTINGS.min_recognised * among.sum())


class _Comparison:
    """One picture beside the usual one."""

    def __init__(self, patches: _Patches, usual: _UsualPicture):
        self._patches = patches
        self._usual = usual
        correlations = (patches.pattern * usual.pattern).mean(axis=2)
        self.recognised = correlations >= SETTINGS.min_correlation  # in whatever light
        self.is_usual_view = _shows_mostly(self.recognised, among=usual.has_detail)
        self._brightening = patches.brightness / np.maximum(usual.brightness, 1)

    def _is_changed(self, exposure: float = 1) -> Mask:
        change = self._patches.brightness - exposure * self._usual.brightness
        return np.abs(change) > SETTINGS.brightness_tolerance

    @cached_property
    def is_wholly_covered(self) -> bool:
        """Whether it shows nothing, and is neither dusk nor a bare floor that people have left."""
        patches = self._patches
        if patches.detailed_share > SETTINGS.max_cover_detail and not self._leaves_a_sliver:
            return False
        shows_view = _shows_mostly(self.recognised[SCENERY], self._usual.has_detail[SCENERY])
        if shows_view and patches.spread >= SETTINGS.min_spread:
            return False
        is_black = _quantile(patches.brightness, 0.5) <= SETTINGS.max_black
        return is_black or self._is_changed().mean() >= SETTINGS.covered_share

    @property
    def _leaves_a_sliver(self) -> bool:
        """Whether the middle has gone flat. What is left at a side is too thin to recognise."""
        patches, middle = self._patches, (SCENERY, SCENERY)
        return bool(
            not patches.has_detail[middle].any()
            and _quantile(patches.contrast[middle], 0.5) < SETTINGS.min_contrast
            and self._usual.has_detail[middle].mean() >= SETTINGS.covered_share
        )

    @property
    def covered_share(self) -> float:
        """How much one blank thing hides, of the picture and of its detail. 0 after a cut."""
        detailed = self._usual.has_detail
        blank = ~(self._patches.has_detail | self.recognised)
        solid = cv2.morphologyEx(blank.view(np.uint8), cv2.MORPH_OPEN, NEIGHBOURS)
        rest = detailed & ~blank & (cv2.dilate(solid, NEIGHBOURS) == 0)  # not the thing's edge
        if detailed.sum() < SETTINGS.min_patches or not _shows_mostly(self.recognised, rest):
            return 0
        exposure = _quantile(self._brightening[self.recognised], 0.5)
        return min((solid & self._is_changed(exposure)).mean(), solid[detailed].mean())

    def sharpness(self, was_blurred: bool) -> float:
        """Gives the picture's edges as a share of the usual ones, or 1 if nothing tells."""
        patches, usual = self._patches, self._usual
        fading = patches.contrast / np.maximum(usual.contrast, 1)
        expected = usual.edges * np.minimum(fading, self._brightening).clip(max=1)
        telling = usual.has_detail & (expected > SETTINGS.min_edges)
        if self.is_usual_view and (telling & self.recognised).sum() >= SETTINGS.min_patches:
            telling &= self.recognised
        elif not was_blurred:  # a blur is not over just because what showed it is hidden
            telling &= usual.landmarks & self._has_usual_layout  # all that a heavy blur leaves
        if telling.sum() < SETTINGS.min_patches:
            return 1
        return _quantile(patches.edges[telling] / expected[telling], 0.5)

    @property
    def _has_usual_layout(self) -> bool:
        layouts = (self._patches.brightness, self._usual.brightness)
        return cv2.matchTemplate(*layouts, cv2.TM_CCOEFF_NORMED).item() >= SETTINGS.min_correlation


class LensCheck:
    """Judges the pictures of one camera. It learns only from those in which the camera sees."""

    def __init__(self) -> None:
        self.verdict = LensVerdict()
        self._usual: _UsualPicture | None = None
        self._previous: _Patches | None = None
        self._lighting = _Lighting()
        self._has_seen = False  # a view twice, or somebody; until then, nothing blank is usual
        self._doubt_seconds = 0.0
        self._other_view_seconds = 0.0

    @property
    def knows_view(self) -> bool:
        """Whether it has seen one view for long enough to have landmarks in it."""
        return self._usual is not None and self._usual.landmarks.sum() >= SETTINGS.min_patches

    def add(self, picture: GreyPicture, density: DensityMap, seconds: float) -> None:
        """Takes the next picture, the people in it, and the time since the last."""
        patches = self._previous = _Patches(picture, self._previous)
        if not (self._has_seen or patches.detailed_share):
            self.verdict = LensVerdict("covered")
            return
        if self._usual is None:
            self._usual = _UsualPicture(patches)
            self.verdict = LensVerdict()
            return
        comparison = _Comparison(patches, self._usual)
        self._has_seen |= comparison.is_usual_view or bool(density.sum() > SETTINGS.max_nobody)
        # Neither is a cover a change of light, nor does nightfall end a blur.
        if not (comparison.is_wholly_covered or self.verdict.problem == "blurred"):
            self._lighting.add(patches, comparison.recognised, seconds)
            if self._lighting.is_settling:
                self._usual.take_sharpness(patches, comparison.recognised)
        self.verdict = self._judge(comparison, seconds)
        if self.verdict.problem or self.verdict.is_doubtful:
            return
        if comparison.is_usual_view:
            self._other_view_seconds = 0
            self._usual.learn(patches, comparison.recognised, _unpeopled(density), seconds)
            return
        self._other_view_seconds += seconds
        if self._other_view_seconds > SETTINGS.other_view_seconds or not self.knows_view:
            self._usual = _UsualPicture(patches)

    def _judge(self, comparison: _Comparison, seconds: float) -> LensVerdict:
        was_covered = self.verdict.problem == "covered"
        was_blurred = self.verdict.problem == "blurred"
        if comparison.is_wholly_covered:
            return LensVerdict("covered")
        sharpness = 1 if self._lighting.is_settling else comparison.sharpness(was_blurred)
        is_soft = sharpness < SETTINGS.doubtful_sharpness
        covered_share = comparison.covered_share
        if sharpness < SETTINGS.blurred_sharpness or (is_soft and was_blurred):
            return LensVerdict("blurred")
        is_hidden = covered_share >= SETTINGS.doubtful_share
        if covered_share >= SETTINGS.covered_share or (is_hidden and was_covered):
            return LensVerdict("covered")
        self._doubt_seconds = self._doubt_seconds + seconds if is_soft or is_hidden else 0
        return LensVerdict(is_doubtful=0 < self._doubt_seconds <= SETTINGS.max_doubt_seconds)
