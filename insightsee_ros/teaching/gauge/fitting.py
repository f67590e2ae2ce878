"""Learns how a gauge looks and where its needle points in each picture. The labels only guide this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.answerers.taught.gauge import face as faces
from insightsee_ros.answerers.taught.gauge.disc import (
    INSIDE,
    MIDDLE,
    Floats,
    circles,
    disc_of,
    magnitude,
    sampled,
    turned,
    wrapped,
)
from insightsee_ros.answerers.taught.gauge.needle import ANGLES, peak_of, spectrum_of, standardised
from insightsee_ros.answerers.taught.gauge.reader import Reader, Sight, look_of, sight_of_dial, sight_of_face
from insightsee_ros.core import Pixels
from insightsee_ros.teaching.gauge.agreement import agreement
from insightsee_ros.teaching.gauge.lines import BINS, best_line
from insightsee_ros.teaching.gauge.placement import refined, rough_placement
from insightsee_ros.teaching.gauge.spread import far_apart
from insightsee_ros.teaching.gauge.template import fit_template

_MAX_LOOKS = 300
_RAYS = MIDDLE + MIDDLE * circles(np.linspace(0.2, 0.8, 24), BINS)
_NOTHING = np.empty(0, np.float32)


class Fitted(NamedTuple):
    reader: Reader
    sights: list[Sight]
    """What is seen in each picture with a template that has not seen the picture's fold."""


def fit_reader(pictures: Sequence[Pixels], readings: Floats, folds: Floats, *, least_match: float) -> Fitted:
    """The reader has a face only if the pictures usually match their median this well."""
    varied = far_apart(readings)
    some = [pictures[index] for index in varied]
    placement = rough_placement(some, readings[varied])
    for _ in range(3):
        _, differences = _compared(some, placement, _face(some, placement, least_match))
        placement = refined(placement, differences, _rough_angles(differences, readings[varied]))
    face = _face(some, placement, least_match)
    comparisons, differences = _compared(pictures, placement, face)

    spectra = np.array([spectrum_of(difference) for difference in differences])
    angles, is_used = _rough_angles(differences, readings), np.ones(len(readings), bool)
    for _ in range(3):
        template, responses = fit_template(spectra, angles, is_used, folds)
        angles, is_used = _better_angles(responses, readings)
    template, responses = fit_template(spectra, angles, is_used, folds)
    peaks = [peak_of(response) for response in responses]

    if face.size:
        upright = [turned(differences[index], -angles[index]) for index in varied]
        needle = np.median(upright, axis=0)
        sights = [sight_of_face(*seen, face, needle) for seen in zip(peaks, comparisons, strict=True)]
        return Fitted(Reader(placement, template, face, needle, _NOTHING), sights)
    kept = np.random.default_rng(0).permutation(np.flatnonzero(is_used))[:_MAX_LOOKS]
    looks = np.array([look_of(differences[index], float(angles[index])) for index in kept])
    sights = [
        sight_of_dial(peak, difference, looks * (folds[kept] != fold)[:, None])
        for peak, difference, fold in zip(peaks, differences, folds, strict=True)
    ]
    return Fitted(Reader(placement, template, _NOTHING, _NOTHING, looks), sights)


def _face(pictures: Sequence[Pixels], placement: Floats, least_match: float) -> Floats:
    """The median of the discs. It is empty if they have no face in common."""

    def median(discs: Sequence[Floats]) -> Floats:
        levels = np.array([disc[INSIDE].mean(axis=0) + 1 for disc in discs])
        return np.asarray(np.median(discs * (np.median(levels, axis=0) / levels)[:, None, None], axis=0), np.float32)

    discs = [disc_of(picture, placement) for picture in pictures]
    face = median(discs)
    for _ in range(2):
        moved = [faces.aligned(disc, face) for disc in discs]
        face = median(moved)
    return face if np.median([faces.compare(disc, face).match for disc in moved]) >= least_match else _NOTHING


def _compared(pictures: Sequence[Pixels], placement: Floats, face: Floats) -> tuple[list[faces.Comparison], Floats]:
    discs = (disc_of(picture, placement) for picture in pictures)
    if not face.size:
        return [], np.array([standardised(disc) for disc in discs])
    comparisons = [faces.compare(faces.aligned(disc, face), face) for disc in discs]
    return comparisons, np.array([comparison.difference for comparison in comparisons])


def _rough_angles(differences: Floats, readings: Floats) -> Floats:
    """For each picture, the direction of most change near the one that its label suggests."""
    evidence = np.array([sampled(magnitude(difference), _RAYS).mean(axis=0) for difference in differences])
    evidence = (evidence - evidence.min(axis=1, keepdims=True)) / (np.ptp(evidence, axis=1, keepdims=True) + 1e-6)
    directions = np.arange(BINS) * 360 / BINS
    off = wrapped(directions - best_line(evidence, readings).angles[:, None])
    return np.asarray(directions[(evidence * np.exp(-0.5 * np.square(off / 30))).argmax(axis=1)])


def _better_angles(responses: Floats, readings: Floats) -> tuple[Floats, Floats]:
    """The angles to learn from, and which pictures to use. Each angle weighs the label against what is seen."""
    seen = ANGLES[responses.argmax(axis=1)]
    curve, _, fits = agreement(seen, readings)
    labelled = curve.angles(readings)
    spread = max(2 * float(np.median(np.abs(wrapped(seen - labelled)))), 2)
    near = responses.clip(min=0.01) * np.exp(-0.5 * np.square(wrapped(ANGLES - labelled[:, None]) / spread))
    is_plain = np.array([peak.height > 0.8 and peak.rival < 0.5 for peak in map(peak_of, responses)])
    return ANGLES[near.argmax(axis=1)], fits | ~is_plain
