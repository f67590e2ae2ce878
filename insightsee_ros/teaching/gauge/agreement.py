"""Finds the labels that agree with the needle's angles, so that a few wrong ones do not spoil the scale."""

from typing import NamedTuple

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats, wrapped
from insightsee_ros.teaching.gauge.curve import Curve, fit_curve
from insightsee_ros.teaching.gauge.lines import BINS, best_line
from insightsee_ros.teaching.gauge.spread import rarity

MIN_READINGS = 5
_NEAR_THE_LINE = 35  # degrees
_CORE = 0.65
_SLIP = 5  # a wrong label is off by more than this many deviations
_LEAST_SLIP, _SURE_SLIP = 0.04, 0.15  # but that limit stays between these shares of the labels' range
_MAX_BEND = 5  # the most by which the degrees for one unit change along a scale


class Agreement(NamedTuple):
    curve: Curve
    angles: Floats
    """With whole turns added, so that they follow the readings."""
    fits: Floats
    """The labels that the curve was fitted to."""


def agreement(angles: Floats, readings: Floats) -> Agreement:
    """Wrong labels can hide each other, so this first keeps a core that fits best, and then adds all that agree."""
    angles, kept = _unwrapped(angles, readings)
    curve, weights = fit_curve(angles[kept], readings[kept]), rarity(readings)
    while weights[kept].sum() > _CORE and len(np.unique(readings[kept])) > MIN_READINGS:
        kept[np.flatnonzero(kept)[np.argsort(-np.abs(curve.surprises))[: 1 + len(kept) // 50]]] = False
        curve = fit_curve(angles[kept], readings[kept])
    while True:
        span = np.ptp(readings[kept])
        usual = _SLIP * 1.48 * np.median(np.abs(curve.surprises)) * curve.uncertainty(angles)
        is_close = np.abs(curve.readings(angles) - readings) < np.clip(usual, _LEAST_SLIP * span, _SURE_SLIP * span)
        may_join = ~kept & (np.maximum(angles - curve.ends[0], curve.ends[1] - angles) < 360 + _NEAR_THE_LINE)
        joining = is_close & may_join
        if not joining.any() and not (joining := _past_a_bend(curve, angles, readings) & may_join).any():
            return Agreement(curve, angles, kept)
        kept |= joining
        curve = fit_curve(angles[kept], readings[kept])


def _unwrapped(angles: Floats, readings: Floats) -> tuple[Floats, Floats]:
    """The angles with whole turns added, and which of them follow the readings roughly."""
    line = best_line(np.eye(BINS)[np.round(angles * BINS / 360).astype(int) % BINS], readings).angles
    off = wrapped(angles - line)
    angles, is_near = line + off, np.abs(off) < _NEAR_THE_LINE
    turns = is_near & (angles >= angles[:, None]) & (angles < angles[:, None] + 360 + _NEAR_THE_LINE)
    fullest = turns[turns.sum(axis=1).argmax()]
    return angles, fullest if len(np.unique(readings[fullest])) >= MIN_READINGS else np.ones_like(fullest)


def _past_a_bend(curve: Curve, angles: Floats, readings: Floats) -> Floats:
    """Several labels past an end that carry the scale on, only more densely or widely, are no slips."""
    found, ends = np.zeros(len(angles), bool), curve.readings(np.array(curve.ends))
    slope = (ends[1] - ends[0]) / max(curve.ends[1] - curve.ends[0], 1)
    for end, reading, side in zip(curve.ends, ends, (-1, 1), strict=True):
        past = np.flatnonzero((angles - end) * side > 1)
        bends = (readings[past] - reading) / (angles[past] - end) / (slope or 1)
        is_steady = (bends > 1 / _MAX_BEND) & (bends < _MAX_BEND)
        if len(np.unique(readings[past[is_steady]])) > 1 and bends[is_steady].max() < 2 * bends[is_steady].min():
            found[past[is_steady]] = True
    return found
