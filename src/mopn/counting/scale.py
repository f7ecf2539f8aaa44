"""Choosing the working size: the size at which a scene's people suit the network."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import DensityMap, Size
from mopn.counting.heads import local_maxima
from mopn.engines.base import Engine, LazyFeatures
from mopn.model.spec import ScaleSearch, pool_over_people
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing


@dataclass(frozen=True)
class SearchSettings:
    """How the search weighs evidence. The sizes that suit a network are in its `ScaleSearch`."""

    min_people: float = 0.5
    """People. A lower count says nothing about the scene's scale."""
    full_evidence_people: float = 4
    """People, or clear heads. A frame with fewer counts for less, in proportion."""
    sure_crowd_people: float = 30
    """People at the usual size. So many justify enlarging even if no head is clear."""
    min_clear_heads: int = 6
    """Clear heads that a count needs, to be taken for a crowd and not for texture."""
    people_per_clear_head: float = 3
    """Nor may that count have more people than this for each clear head."""

    uprightness: tuple[float, float] = (0.45, 0.75)
    """From 0 to 1. Texture, and parts of people who are too near, look less upright than people
    do. Between these two, what was found goes from being unlike people to being like them."""
    unlike_zoom: float = 0.55
    """Times the usual sides: the most at which such a picture is counted."""

    nearly_empty_people: float = 2
    """People. Below this count, the scene is tried enlarged, in case its people are tiny."""
    enlarged_area: float = 3
    """Times the usual area: the size of that trial."""
    tiny_people_area: float = 2
    """Times the usual area. The trial is believed only if its people call for more than this."""
    empty_reviews_per_trial: int = 8
    """Reviews that found nearly nobody, between two such trials in a stream."""

    size_step: float = 2 ** (1 / 3)
    """A ratio of areas. Only the usual area times a power of this is chosen, so that one scene
    gets one size from any start."""
    max_refinements: int = 2
    """Further sizes tried on a scene's first frame, as heights are less true at a wrong size."""
    runaway_ratio: float = 3
    """A new size that finds so many times more people is refused, unless their heads are clear."""

    unsure_review_frames: int = 8
    """Frames between reviews of a stream's size, until there is enough evidence."""
    sure_review_frames: int = 32
    """Frames between reviews after that. Each costs one more run of the baseline decoder."""
    remembered_reviews: int = 31
    """The latest reviews that found people, which decide the size. More reacts more slowly."""
    evidence_needed: float = 2.5
    """Reviews' worth of evidence before the size may change, so that one odd frame does nothing."""
    change_steps: float = 0.7
    """Size steps between a stream's size and the best one, beyond which it changes. At a half, it
    would waver between two."""
    far_steps: float = 1.5
    """After a larger change the reviews are forgotten, as heights are less true at a wrong size."""


SETTINGS = SearchSettings()


@dataclass(frozen=True)
class ScaleEstimate:
    """What one frame, counted at one size, says about the scene's scale."""

    people: float
    best_pixels: float  # the area at which they would suit the network
    clear_heads: int = 0  # peaks that stand out in the density map
    likeness: float = 1  # from 0 to 1: how much what was found looks like people

    @property
    def is_clear_crowd(self) -> bool:
        needed = max(SETTINGS.min_clear_heads, self.people / SETTINGS.people_per_clear_head)
        return self.clear_heads >= needed and self.likeness > 0.5

    @property
    def weight(self) -> float:
        """Its worth as evidence, from 0 to 1."""
        return min(self.people / SETTINGS.full_evidence_people, 1)


def _head_spacing_px(density: DensityMap, stride: float, window_px: float) -> float:
    """Estimates the distance between heads, from the density around the average person."""
    window_cells = max(1, round(window_px / stride))
    people_per_pixel = cv2.blur(density, (window_cells, window_cells)) / stride**2
    return float(np.average(people_per_pixel, weights=density)) ** -0.5


def _best_zoom(person_height_px: float, spacing_px: float, search: ScaleSearch) -> float:
    """The factor on a picture's sides that brings its people's height and spacing into range."""
    best_height = np.clip(
        person_height_px, search.min_person_height_px, search.max_person_height_px
    )
    zoom_for_spacing = search.min_spacing_px / spacing_px
    if spacing_px < search.min_spacing_px:
        # A root, because a packed crowd gains less from enlarging than it costs.
        zoom_for_spacing = math.sqrt(zoom_for_spacing)
    return max(best_height / person_height_px, zoom_for_spacing)


def estimate_scale(features: LazyFeatures, engine: Engine, search: ScaleSearch) -> ScaleEstimate:
    """Counts a frame alone, and estimates the best area from its people's height and spacing."""
    density = features.baseline_prediction().density
    people = float(density.sum())
    if people < SETTINGS.min_people:
        return ScaleEstimate(people, search.usual_pixels)

    width, height = features.working_size
    to_usual = math.sqrt(search.usual_pixels / (width * height))  # lengths, to the usual size's
    pooled = pool_over_people(engine.feature_maps(features.features()), density)
    person_height_px = math.exp(search.height_regressor(pooled))
    spacing_px = _head_spacing_px(density, width / density.shape[1], search.spacing_window_px)
    zoom = _best_zoom(person_height_px * to_usual, spacing_px * to_usual, search)

    clear_heads = int(
        local_maxima(density, search.peak_window_cells, search.clear_peak_people).sum()
    )
    likeness = 1.0
    if (pose := engine.spec.scale.pose) and pose.regressors:
        likeness = float(np.interp(-pose.regressors.up_y(pooled), SETTINGS.uprightness, (0, 1)))
    if zoom > 1:  # enlarged, mere texture can look like a crowd, so doubt tempers the zoom
        confidence = max(
            clear_heads / SETTINGS.full_evidence_people,
            people * to_usual**2 / SETTINGS.sure_crowd_people,
        )
        zoom **= min(1, confidence)
    zoom = zoom**likeness * min(zoom, SETTINGS.unlike_zoom) ** (1 - likeness)
    pixels = np.clip(search.usual_pixels * zoom**2, search.smallest_pixels, search.largest_pixels)
    return ScaleEstimate(people, float(pixels), clear_heads, likeness)


@dataclass(frozen=True)
class Tiled:
    """Stands for the features of a frame that is counted on tiles: they are never all at hand."""

    frame: Frame
    working_size: Size  # the first one


class FixedScale:
    """The working size of a model that was trained at one size, or a size that the user chose."""

    def __init__(self, engine: Engine):
        self._engine = engine
        self._sizing = engine.spec.scale.sizing

    def working_size(self, frame: Frame) -> Size:
        return self._engine.spec.working_size(frame.size, self._sizing)

    def start_scene(self, frame: Frame) -> LazyFeatures | Tiled:
        if self._engine.spec.architecture.tiling:
            return Tiled(frame, self.working_size(frame))
        return LazyFeatures(frame, self.working_size(frame), self._engine)

    def continue_scene(self, frame: Frame, elapsed_frames: int) -> LazyFeatures | Tiled:
        return self.start_scene(frame)


class AdaptiveScale:
    """The working size of one stream, searched for on a scene's first frame and reviewed later.

    It changes only on lasting evidence, so that counts do not jump.
    """

    def __init__(self, engine: Engine, search: ScaleSearch):
        self._engine = engine
        self._search = search
        self._pixels: float = search.usual_pixels
        self._reviews: deque[ScaleEstimate] = deque(maxlen=SETTINGS.remembered_reviews)
        self._frames = 0
        self._empty_reviews = 0

    def working_size(self, frame: Frame) -> Size:
        return self._engine.spec.working_size(frame.size, Sizing.of(self._pixels))

    def start_scene(self, frame: Frame) -> LazyFeatures:
        """Searches for the size of a scene's first frame, and gives its features at that size."""
        pixels: float = self._search.usual_pixels
        features = self._features_at(frame, pixels)
        estimate = self._estimate(features)
        if estimate.people < SETTINGS.nearly_empty_people:
            estimate = self._find_tiny_people(frame) or estimate
        for _ in range(SETTINGS.max_refinements):
            better_pixels = self._nearest_step(estimate.best_pixels)
            if estimate.people < SETTINGS.min_people or better_pixels == pixels:
                break
            trial_features = self._features_at(frame, better_pixels)
            trial = self._estimate(trial_features)
            is_runaway = trial.people > SETTINGS.runaway_ratio * (estimate.people + 1)
            is_texture = better_pixels > pixels and not trial.likeness
            if is_texture or (is_runaway and not trial.is_clear_crowd):
                break
            pixels = better_pixels
            features = trial_features
            estimate = trial
        self._pixels = pixels
        self._reviews.clear()
        if estimate.people >= SETTINGS.min_people:
            self._reviews.append(estimate)
        return features

    def continue_scene(self, frame: Frame, elapsed_frames: int) -> LazyFeatures:
        """Gives a key frame's features, `elapsed_frames` after the last. May change the size."""
        features = self._features_at(frame, self._pixels)
        self._frames += elapsed_frames
        if not self._is_review_due(elapsed_frames):
            return features
        estimate = self._review(frame, features)
        if estimate.people < SETTINGS.min_people:
            return features
        self._reviews.append(estimate)
        best_pixels = self._best_pixels()
        steps_away = abs(math.log(best_pixels / self._pixels, SETTINGS.size_step))
        if not self._is_sure() or steps_away < SETTINGS.change_steps:
            return features
        self._pixels = self._nearest_step(best_pixels)
        if steps_away > SETTINGS.far_steps:
            self._reviews.clear()
        return self._features_at(frame, self._pixels)

    def _nearest_step(self, pixels: float) -> float:
        usual_pixels, step = self._search.usual_pixels, SETTINGS.size_step
        return usual_pixels * step ** round(math.log(pixels / usual_pixels, step))

    def _is_sure(self) -> bool:
        return sum(each.weight for each in self._reviews) >= SETTINGS.evidence_needed

    def _is_review_due(self, elapsed_frames: int) -> bool:
        """Whether the count of frames has just passed a multiple of the review period."""
        period = SETTINGS.sure_review_frames if self._is_sure() else SETTINGS.unsure_review_frames
        return self._frames % period < elapsed_frames

    def _review(self, frame: Frame, features: LazyFeatures) -> ScaleEstimate:
        """Estimates the scale, and now and then tries a nearly empty scene enlarged."""
        estimate = self._estimate(features)
        is_enlarged = self._pixels >= SETTINGS.tiny_people_area * self._search.usual_pixels
        if estimate.people < SETTINGS.nearly_empty_people and not is_enlarged:
            self._empty_reviews += 1
            if self._empty_reviews % SETTINGS.empty_reviews_per_trial == 0:
                return self._find_tiny_people(frame) or estimate
        return estimate

    def _best_pixels(self) -> float:
        """Takes the reviews' weighted median, which one odd frame cannot move."""
        areas, weights = np.transpose([(each.best_pixels, each.weight) for each in self._reviews])
        return float(np.quantile(areas, 0.5, weights=weights, method="inverted_cdf"))

    def _find_tiny_people(self, frame: Frame) -> ScaleEstimate | None:
        """Counts the frame enlarged: a scene may seem empty only because its people are small."""
        usual_pixels = self._search.usual_pixels
        trial = self._estimate(self._features_at(frame, SETTINGS.enlarged_area * usual_pixels))
        are_tiny = trial.best_pixels > SETTINGS.tiny_people_area * usual_pixels
        return trial if trial.is_clear_crowd and are_tiny else None

    def _features_at(self, frame: Frame, pixels: float) -> LazyFeatures:
        return LazyFeatures.at_area(frame, pixels, self._engine)

    def _estimate(self, features: LazyFeatures) -> ScaleEstimate:
        return estimate_scale(features, self._engine, self._search)


def working_scale(engine: Engine) -> FixedScale | AdaptiveScale:
    """Makes what chooses the working size for one stream."""
    search = engine.spec.scale.search
    return AdaptiveScale(engine, search) if search else FixedScale(engine)
