"""Finds the needle's angle: the disc is unrolled into rings, and a learned linear template slides round them.

Sliding is a circular correlation, so the rings and the template are kept as Fourier series of the angle.
"""

from typing import NamedTuple

import cv2
import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import INSIDE, MIDDLE, Floats, blurred, circles, magnitude, sampled

RINGS, CHANNELS, FREQUENCIES = 16, 8, 40
ANGLES = np.arange(0, 360, 0.25)
_POINTS = MIDDLE + MIDDLE * circles(np.linspace(0.08, 0.98, 3 * RINGS), 240)
_OPPONENT_COLOURS = np.array([[0.33, 0.33, 0.33], [1, -0.5, -0.5], [0, 0.7, -0.7]], np.float32)


class Peak(NamedTuple):
    angle: float
    height: float
    rival: float
    """The height of the next highest peak, as a share of this one's."""


def standardised(disc: Floats) -> Floats:
    """For dials that have no face in common, this stands in for the difference from the face."""
    centred = disc - np.median(disc[INSIDE][::5], axis=0)
    return np.asarray(centred * (40 / (magnitude(centred)[INSIDE].mean() + 2)), np.float32)


def spectrum_of(difference: Floats) -> Floats:
    """FREQUENCIES x (RINGS * CHANNELS) complex numbers: colours, and edges along and across the rings."""
    colours = cv2.transform(sampled(blurred(difference, 0.7), _POINTS), _OPPONENT_COLOURS)
    along = (np.roll(colours, 1, axis=1) - np.roll(colours, -1, axis=1)) / np.linspace(0.2, 0.8, 3 * RINGS)[
        :, None, None
    ]
    across = 2 * np.gradient(colours, axis=0)
    edges = [np.abs(own[..., :2]) for own in (along, across)]
    channels = np.concatenate([colours, magnitude(colours)[..., None], *edges], axis=2)
    rings = channels.reshape(RINGS, 3, -1, CHANNELS).mean(axis=1)
    spectrum = np.fft.rfft(rings, axis=1, norm="forward")[:, 1 : FREQUENCIES + 1]
    return spectrum.transpose(1, 0, 2).reshape(FREQUENCIES, -1)


def round_the_dial(series: Floats) -> Floats:
    """The values at ANGLES of a Fourier series, or of each row of several."""
    return np.fft.irfft(np.insert(series, 0, 0, axis=-1), len(ANGLES), norm="forward")


def peak_of(response: Floats) -> Peak:
    best = int(response.argmax())
    is_peak = (response > np.roll(response, 1)) & (response >= np.roll(response, -1))
    is_peak[best] = False
    height = max(float(response[best]), 1e-9)
    return Peak(float(ANGLES[best]), height, float(response[is_peak].max(initial=0)) / height)
