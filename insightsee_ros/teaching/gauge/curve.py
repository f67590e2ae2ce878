"""Fits the reading as a smooth function of the needle's angle, and finds the labels that do not lie on it."""

from dataclasses import dataclass

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats, wrapped
from insightsee_ros.teaching.gauge.lines import BINS, best_line

_NEAR_THE_LINE = 35  # degrees
_KNOTS = np.linspace(-0.6, 0.6, 25)
_SLIP, _LEAST_SLIP = 4.5, 0.03  # a wrong label is off by this many deviations, and by this share of the labels' range
_FEWEST = 4


@dataclass(frozen=True)
class Curve:
    """A Bayesian linear regression: a line, waves for what is left of a slant, and bends for an uneven scale."""

    ends: tuple[float, float]
    """The least and the greatest labelled angle. Angles are not wrapped here."""
    is_logarithmic: bool
    weights: Floats
    covariance: Floats
    """Of the weights, in units of the labels' own variance."""
    misses: Floats
    """For each label, how far it is from a curve that was fitted without it."""
    surprises: Floats
    """The same in deviations, because the curve is less certain at its ends and in gaps."""

    def readings(self, angles: Floats) -> Floats:
        values = _terms(angles, self.ends) @ self.weights
        return np.asarray(np.exp(values.clip(-99, 99)) if self.is_logarithmic else values)

    def uncertainty(self, angles: Floats) -> Floats:
        """The errors at these angles are in proportion to this. It is 1 where a linear scale is known exactly."""
        terms = _terms(angles, self.ends)
        spread = np.sqrt(1 + ((terms @ self.covariance) * terms).sum(axis=1))
        return np.asarray(spread * self.readings(angles) ** self.is_logarithmic)

    def angles(self, readings: Floats) -> Floats:
        grid = np.linspace(self.ends[0] - 30, self.ends[1] + 30, 400)
        values = self.readings(grid)
        order = slice(None, None, 1 if values[-1] > values[0] else -1)
        return np.asarray(np.interp(readings, np.maximum.accumulate(values[order]), grid[order]))


def unwrapped(angles: Floats, readings: Floats) -> tuple[Floats, Floats]:
    """The angles with whole turns added so that they follow the readings, and which of them do so roughly."""
    line = best_line(np.eye(BINS)[np.round(angles * BINS / 360).astype(int) % BINS], readings).angles
    off = wrapped(angles - line)
    angles, is_near = line + off, np.abs(off) < _NEAR_THE_LINE
    within_a_turn = is_near & (angles >= angles[:, None]) & (angles < angles[:, None] + 360 + _NEAR_THE_LINE)
    return angles, within_a_turn[within_a_turn.sum(axis=1).argmax()]


def robust_curve(angles: Floats, readings: Floats, is_near: Floats) -> tuple[Curve, Floats]:
    """The curve, and which labels it was fitted to. The arguments are those of `unwrapped`."""
    kept = is_near.copy() if is_near.sum() >= _FEWEST else np.ones_like(is_near)
    least = _LEAST_SLIP * np.ptp(np.quantile(readings[kept], [0.05, 0.95]))
    for may_return in (True, False):
        while True:
            curve = fit_curve(angles[kept], readings[kept])
            limit = _SLIP * 1.48 * np.median(np.abs(curve.surprises))
            excess = np.abs(curve.surprises) * (np.abs(curve.misses) > least) - limit
            if excess.max() <= 0 or kept.sum() <= max(_FEWEST, len(kept) / 2):
                break
            worst = np.argsort(-excess)[: 1 + len(kept) // 50]
            kept[np.flatnonzero(kept)[worst[excess[worst] > 0]]] = False
        if may_return:  # a good label may have been blamed for its wrong neighbour, or lie where the scale bends
            usual = np.minimum(limit * curve.uncertainty(angles), 3 * least)
            is_beside = np.abs(angles - np.mean(curve.ends)) < 180 + _NEAR_THE_LINE
            kept |= is_beside & (np.abs(curve.readings(angles) - readings) < np.maximum(usual, least))
    return curve, kept


def fit_curve(angles: Floats, readings: Floats) -> Curve:
    """Of several stiffnesses, and of a linear and a logarithmic scale, the one that makes the labels most likely."""
    ends = float(angles.min()), float(angles.max())
    terms, count, fits = _terms(angles, ends), len(angles), []
    gram = terms.T @ terms
    for is_logarithmic in {False, bool(readings.min() > 0 and readings.max() > 20 * readings.min())}:
        values = np.log(readings) if is_logarithmic else readings
        centred = values - values.mean()
        for bends in np.logspace(-1, 5, 7):
            for waves in (0.3, 30):
                prior = np.array([1e8, 1e8, waves, waves, *[bends] * len(_KNOTS)])
                precision = gram + np.diag(1 / prior)
                weights = np.linalg.solve(precision, terms.T @ centred)
                misfit = np.square(centred - terms @ weights).sum() + (np.square(weights) / prior).sum() + 1e-30
                cost = (count - 2) * np.log(misfit) + np.linalg.slogdet(precision)[1] + np.log(prior).sum()
                weights[0] += values.mean()
                fits.append(
                    (cost + 2 * (count - 2) * values.mean() * is_logarithmic, is_logarithmic, weights, precision)
                )
    _, is_logarithmic, weights, precision = min(fits, key=lambda fit: fit[0])
    values, covariance = np.log(readings) if is_logarithmic else readings, np.linalg.inv(precision)
    freedom = (1 - ((terms @ covariance) * terms).sum(axis=1)).clip(min=1e-6)
    misses = (values - terms @ weights) / freedom
    surprises = misses * np.sqrt(freedom)
    return Curve(ends, is_logarithmic, weights, covariance, misses * readings**is_logarithmic, surprises)


def _terms(angles: Floats, ends: tuple[float, float]) -> Floats:
    place, double = (angles - np.mean(ends)) / max(ends[1] - ends[0], 1), np.radians(2 * angles)
    bends = np.abs(place[:, None] - _KNOTS) / 2
    return np.column_stack([np.ones_like(place), place, np.sin(double), np.cos(double), bends])
