"""Tests each labelled picture with a template and a scale that have not seen its group, and sets the limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats
from insightsee_ros.answerers.taught.gauge.doubts import Doubt, doubt_of_angle, doubt_of_picture
from insightsee_ros.answerers.taught.gauge.reader import Sight, Signs
from insightsee_ros.answerers.taught.gauge.scale import Scale
from insightsee_ros.teaching.gauge.agreement import MIN_READINGS, agreement
from insightsee_ros.teaching.gauge.curve import fit_curve
from insightsee_ros.teaching.gauge.scale import scale_of

SHARE = 0.95
"""The share of readings that are to be within the error to expect."""


@dataclass(frozen=True)
class HeldOutTest:
    scale: Scale
    doubts: list[Doubt | None]
    """Why each picture would not be read. The ends of the range are left out of this, because labels set them."""
    readings: Floats
    fits: Floats
    """Which pictures were read, with a label that agrees."""
    error: float


def limits_of(sights: Sequence[Sight], *, has_face: bool) -> Signs:
    """Each limit is what a plain view allows, and is wider only if many of the taught pictures need that."""

    def taught(sign: str, quantile: float) -> float:
        return float(np.quantile([getattr(sight.signs, sign) for sight in sights], quantile))

    if not has_face:
        return Signs(height=0.35, rival=0.65, likeness=taught("likeness", 0.04))
    return Signs(
        match=0.7 * taught("match", 0.5),
        clarity=min(0.55 * taught("clarity", 0.5), 0.8 * taught("clarity", 0.2)),
        height=0.5,
        rival=float(np.clip(2 * taught("rival", 0.8), 0.4, 0.7)),
        visible=min(0.45, 0.7 * taught("visible", 0.2)),
        changed=max(0.012, 2 * taught("changed", 0.8)),
        line=max(0.6, taught("line", 0.8) + 0.2),
    )


def held_out_test(sights: Sequence[Sight], limits: Signs, labels: Floats, folds: Floats) -> HeldOutTest | None:
    """None if too few pictures can be read to fit a scale."""
    doubts = [doubt_of_picture(sight, limits) for sight in sights]
    is_read, fits = np.array([not doubt for doubt in doubts]), np.zeros(len(labels), bool)
    if len(np.unique(labels[is_read])) < MIN_READINGS:
        return None
    angles = np.array([sight.angle for sight in sights])
    curve, angles[is_read], fits[is_read] = agreement(angles[is_read], labels[is_read])
    if len(np.unique(labels[fits])) < MIN_READINGS or np.ptp(curve.angles(labels[fits])) < 1:
        return None

    errors, uncertainty = np.zeros(len(labels)), np.ones(len(labels))
    for fold in np.unique(folds[fits]):
        own, others = fits & (folds == fold), fits & (folds != fold)
        without = fit_curve(angles[others], labels[others], curve.spacing) if others.sum() > 2 else curve
        errors[own], uncertainty[own] = without.readings(angles[own]) - labels[own], without.uncertainty(angles[own])
    scale = scale_of(curve, labels[fits], _bound((errors / uncertainty)[fits]))
    readings, expected = np.array([scale.at(angle) for angle in angles]).T
    doubts = [doubt or doubt_of_angle(angle, scale) for doubt, angle in zip(doubts, angles, strict=True)]
    return HeldOutTest(scale, doubts, readings, fits, float(np.quantile(expected[fits], 0.75)))


def _bound(errors: Floats) -> float:
    """A few errors say little about the largest, so the bound is also held to what a normal distribution would give."""
    return float(max(np.quantile(np.abs(errors), SHARE), 2 * np.sqrt(np.mean(errors**2)) * (1 + 2 / len(errors))))
