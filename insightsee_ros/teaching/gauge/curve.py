"""Fits the reading as a smooth function of the needle's angle."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats

_KNOTS = np.linspace(-0.6, 0.6, 25)
_WAVES, _BENDS = (0.3, 30), np.logspace(-1, 5, 7)  # prior variances, in units of the labels' own variance
_POWERS = (2, 1.5, 0.5)  # a flow meter's needle turns with the square of its reading
_HANDICAP = 4  # twice the log of the odds by which a linear scale is preferred


@dataclass(frozen=True)
class Spacing:
    """The function of the reading with which the needle turns about evenly. The power 0 stands for the logarithm."""

    power: float
    size: float
    """The greatest labelled reading."""

    def of(self, readings: Floats) -> Floats:
        shares = readings / self.size
        return np.asarray(np.sign(shares) * np.abs(shares) ** self.power if self.power else np.log(shares))

    def readings(self, values: Floats) -> Floats:
        shares = np.sign(values) * np.abs(values) ** (1 / self.power) if self.power else np.exp(values.clip(-99, 99))
        return np.asarray(self.size * shares)

    def slope(self, readings: Floats) -> Floats:
        shares = np.abs(readings / self.size).clip(min=0.02 if self.power else 0)
        return np.asarray((self.power or 1) * shares ** (self.power - 1) / self.size)


@dataclass(frozen=True)
class Curve:
    """A Bayesian linear regression: a line, waves for what is left of a slant, and bends for an uneven scale."""

    ends: tuple[float, float]
    """The least and the greatest labelled angle. Angles are not wrapped here."""
    spacing: Spacing
    weights: Floats
    covariance: Floats
    surprises: Floats
    """How far each label is from a curve that was fitted without it, divided by that curve's uncertainty there."""

    def readings(self, angles: Floats) -> Floats:
        return self.spacing.readings(_terms(angles, self.ends) @ self.weights)

    def uncertainty(self, angles: Floats) -> Floats:
        """The errors at these angles are in proportion to this. It grows in gaps between labels, and past them."""
        terms = _terms(angles, self.ends)
        spread = np.sqrt(1 + ((terms @ self.covariance) * terms).sum(axis=1))
        return np.asarray(spread / self.spacing.slope(self.readings(angles)))

    def angles(self, readings: Floats) -> Floats:
        grid = np.linspace(self.ends[0] - 30, self.ends[1] + 30, 400)
        values = self.readings(grid)
        order = slice(None, None, 1 if values[-1] > values[0] else -1)
        return np.asarray(np.interp(readings, np.maximum.accumulate(values[order]), grid[order]))


def fit_curve(angles: Floats, readings: Floats, spacing: Spacing | None = None) -> Curve:
    """The stiffness, and the spacing unless one is given, are those that make the labels most likely."""
    ends, spacings = (float(angles.min()), float(angles.max())), [spacing] if spacing else _spacings(readings)
    terms = _terms(angles, ends)
    priors = np.array([[1e8, 1e8, waves, waves, *[bends] * len(_KNOTS)] for waves, bends in product(_WAVES, _BENDS)])
    precisions = terms.T @ terms + np.eye(terms.shape[1]) / priors[:, None]
    values = np.column_stack([own.of(readings) for own in spacings])
    centred = values - values.mean(axis=0)
    weights = np.linalg.solve(precisions, (terms.T @ centred)[None])  # priors x terms x spacings
    misfit = np.square(centred - terms @ weights).sum(axis=1) + (np.square(weights) / priors[..., None]).sum(axis=1)
    stretch = np.array([np.log(own.slope(readings)).mean() for own in spacings])
    cost = (len(angles) - 2) * (np.log(misfit + 1e-12) - 2 * stretch) + [
        _HANDICAP * (own.power != 1) for own in spacings
    ]
    cost += (np.linalg.slogdet(precisions)[1] + np.log(priors).sum(axis=1))[:, None]
    prior, best = np.unravel_index(cost.argmin(), cost.shape)

    chosen, covariance = weights[prior, :, best], np.linalg.inv(precisions[prior])
    chosen[0] += values[:, best].mean()
    freedom = (1 - ((terms @ covariance) * terms).sum(axis=1)).clip(min=1e-6)
    return Curve(ends, spacings[best], chosen, covariance, (values[:, best] - terms @ chosen) / np.sqrt(freedom))


def _spacings(readings: Floats) -> list[Spacing]:
    powers = [1, *_POWERS * bool(readings.min() >= 0), *[0] * bool(0 < 20 * readings.min() < readings.max())]
    return [Spacing(power, float(np.abs(readings).max()) or 1) for power in powers]


def _terms(angles: Floats, ends: tuple[float, float]) -> Floats:
    place, double = (angles - np.mean(ends)) / max(ends[1] - ends[0], 1), np.radians(2 * angles)
    bends = np.abs(place[:, None] - _KNOTS) / 2
    return np.column_stack([np.ones_like(place), place, np.sin(double), np.cos(double), bends])
