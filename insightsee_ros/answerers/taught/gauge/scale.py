"""The scale turns the needle's angle into a reading."""

import math
from decimal import Decimal

import numpy as np
from pydantic import BaseModel, FiniteFloat, model_validator

from insightsee_ros.answerers.taught.gauge.disc import wrapped
from insightsee_ros.answers.decimals import decimal_text


class Scale(BaseModel, frozen=True):
    start: FiniteFloat
    sweep: FiniteFloat
    """The taught range runs this many degrees from `start`, clockwise if it is positive."""
    readings: tuple[FiniteFloat, ...]
    """At evenly spaced angles of that range, rising."""
    errors: tuple[FiniteFloat, ...]
    """The error to expect at each of those angles."""

    @model_validator(mode="after")
    def _check(self) -> "Scale":
        if not (self.sweep and len(self.readings) == len(self.errors) > 1 and min(self.errors) > 0):
            raise ValueError("its scale does not fit together")
        return self

    @property
    def is_circle(self) -> bool:
        """If so, the last reading is the same as the first."""
        return abs(self.sweep) == 360

    def place(self, angle: float) -> float:
        """From 0 to 1 within the taught range. Outside it, this is counted from the nearer end."""
        return 0.5 + float(wrapped(angle - self.start - self.sweep / 2)) / self.sweep

    def at(self, angle: float) -> tuple[float, float]:
        """The reading, and the error to expect."""
        place, places = self.place(angle), np.linspace(0, 1, len(self.readings))
        return float(np.interp(place, places, self.readings)), float(np.interp(place, places, self.errors))

    def band(self, reading: float, error: float) -> tuple[float, float]:
        """The ends of the error band. On a full circle, one of them may be on the other side of the scale's start."""
        low, high = self.readings[0], self.readings[-1]
        if self.is_circle:
            return low + (reading - error - low) % (high - low), low + (reading + error - low) % (high - low)
        return max(low, reading - error), min(high, reading + error)

    def text(self, reading: float, error: float) -> str:
        text = rounded(reading, error)
        return rounded(self.readings[0], error) if self.is_circle and float(text) >= self.readings[-1] else text

    @property
    def ends(self) -> tuple[str, str]:
        return rounded(self.readings[0], self.errors[0]), rounded(self.readings[-1], self.errors[-1])


def rounded(value: float, error: float) -> str:
    """Without the digits that mean nothing beside this error. Rounding adds at most a quarter to it."""
    return decimal_text(round(Decimal(value), -math.floor(math.log10(error / 2))))


def error_text(error: float) -> str:
    return decimal_text(Decimal(f"{error:.2g}"))
