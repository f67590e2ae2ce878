"""Turns the fitted curve into a scale: a full circle, or an arc that reaches a little past the outermost labels."""

import math

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats
from insightsee_ros.answerers.taught.gauge.scale import Scale
from insightsee_ros.teaching.gauge.curve import Curve

_POINTS = 121
_LEAST_ERROR = 1.5  # degrees. Parallax and shadows can cost this much, however good the labels are.
_LEAST_MARGIN, _PAST_ZERO = 2, 3  # degrees
_MARGIN, _MAX_MARGIN = 1.5, 0.08  # in usual gaps between labels; and as a share of the labelled range
_CLOSED = 12  # degrees. No real arc has a gap this small, so labels that come this close round show a full circle.


def scale_of(curve: Curve, labels: Floats, error: float) -> Scale:
    """`labels` are those that the curve was fitted to. `error` is in the unit of `Curve.uncertainty`."""
    low, high = (float(end) for end in curve.angles(np.array([labels.min(), labels.max()])))
    labelled, direction = abs(high - low), math.copysign(1, high - low)
    if labelled >= 360 - _CLOSED:
        angles, readings = _circle(curve, low, high)
    else:
        # Labels are rarely taken at the very ends of what a gauge shows, and the fewer they are, the further off.
        margin = max(labelled * min(_MAX_MARGIN, _MARGIN / len(np.unique(labels))), _LEAST_MARGIN)
        first, last = low - direction * margin, high + direction * margin
        # Most scales end at zero, and a needle may rest a little past it.
        at_zero, rest = float(curve.angles(np.zeros(1))[0]), _PAST_ZERO * direction
        if labels.min() >= 0 and (at_zero - rest - first) * direction > 0:
            first = at_zero - rest
        if labels.max() <= 0 and (last - at_zero - rest) * direction > 0:
            last = at_zero + rest
        angles = np.linspace(first, first + direction * min(abs(last - first), 359), _POINTS)
        readings = curve.readings(angles).clip(0 if labels.min() >= 0 else -np.inf, 0 if labels.max() <= 0 else np.inf)
    readings = np.maximum.accumulate(readings)
    step = np.maximum(np.gradient(readings), np.ptp(readings) / _POINTS / 100)
    errors = np.maximum(error * curve.uncertainty(angles), _LEAST_ERROR * step / abs(angles[1] - angles[0]))
    return Scale(
        start=angles[0] % 360,
        sweep=round(angles[-1] - angles[0], 3),
        readings=readings.tolist(),
        errors=errors.tolist(),
    )


def _circle(curve: Curve, low: float, high: float) -> tuple[Floats, Floats]:
    """The period and the start are taken to be round numbers, such as 10 and 0."""
    turn, middle = math.copysign(360, high - low), (low + high) / 2
    first, last = curve.readings(np.array([middle - turn / 2, middle + turn / 2]))
    period = _roundest(last - first, 0.02 * (last - first))
    start = _roundest(first, 0.04 * period)
    angles = curve.angles(np.array([start]))[0] + np.linspace(0, turn, _POINTS)
    readings = curve.readings(angles)
    return angles, start + period * (readings - readings[0]) / (readings[-1] - readings[0])


def _roundest(value: float, leeway: float) -> float:
    candidates = (round(float(value), digits) + 0.0 for digits in range(-15, 30))
    return next(own for own in candidates if abs(own - value) <= leeway)
