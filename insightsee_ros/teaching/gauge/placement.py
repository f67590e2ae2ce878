"""Finds the gauge in its pictures: the point round which something turns with the labels, its size and its slant."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import fft  # type: ignore[import-untyped]
from scipy.optimize import minimize  # type: ignore[import-untyped]

from insightsee_ros.answerers.taught.gauge.disc import MIDDLE, TIP, Floats, blurred, circles, magnitude, sampled
from insightsee_ros.answerers.taught.gauge.face import relit
from insightsee_ros.core import Pixels
from insightsee_ros.teaching.gauge.lines import BINS, best_line

_SEARCH_SIDE = 112
_LENGTHS = (6, 11, 20, 36)  # of the needle, in pixels of the search
_DIRECTIONS, _CANDIDATES = 36, 4
_RADII = np.linspace(0.06, 1, 32)
_CIRCLES = circles(_RADII, 120)


def rough_placement(pictures: Sequence[Pixels], readings: Floats) -> Floats:
    changes = _changes(pictures)
    scored = []
    for length, pivot in _candidates(changes):
        rays = pivot[:, None, None] + circles(np.linspace(0.2, 1, 12) * length, BINS)
        evidence = np.array([sampled(change, rays).mean(axis=0) for change in changes])
        scored.append((best_line(evidence, readings).score * length**0.5, length, pivot))
    _, length, pivot = max(scored, key=lambda own: own[0])
    return np.asarray(
        np.column_stack([1.5 * length * np.eye(2), pivot + 0.5]) / np.array(changes.shape[:0:-1])[:, None]
    )


def refined(placement: Floats, differences: Floats, angles: Floats) -> Floats:
    """The placement in which the needles look most alike, once each is turned back by its angle."""
    changes = [blurred(own, 1.5) for own in magnitude(differences)]

    def motion(values: Floats) -> Floats:
        x, y, stretch, shear = values
        size = np.sqrt(1 + stretch**2 + shear**2)  # so that the area stays the same
        return np.array([[size + stretch, shear, x], [shear, size - stretch, y]])

    def needles(values: Floats) -> Floats:
        points = MIDDLE + MIDDLE * (np.tensordot(motion(values)[:, :2], _CIRCLES, 1) + values[:2, None, None])
        return _turned_back(np.array([sampled(change, points) for change in changes]), angles)

    def unlikeness(values: Floats) -> float:
        weighted = (needles(values) * np.sqrt(_RADII, dtype=np.float32)[:, None]).reshape(len(changes), -1)
        mean = (weighted / (np.linalg.norm(weighted, axis=1, keepdims=True) + 1e-6)).mean(axis=0)
        return float(0.05 * values @ values - np.linalg.norm(mean))

    options = {"initial_simplex": 0.08 * np.eye(5, 4, -1), "xatol": 0.005, "fatol": 1, "maxfev": 120}
    best = minimize(unlikeness, np.zeros(4), method="Nelder-Mead", options=options).x
    contrast = fft.irfft(np.insert(needles(best).mean(axis=0), 0, 0, axis=1), _CIRCLES.shape[2]).max(axis=1)
    usual = np.median(contrast[contrast >= 0.15 * contrast.max()])  # a counterweight may be far stronger than the tip
    tip = _RADII[np.flatnonzero(contrast >= 0.3 * usual)[-1]]
    zoom = 1.5 if tip == 1 else max(tip / TIP, 0.5)
    return np.asarray(placement @ np.vstack([motion(best) * [zoom, zoom, 1], [0, 0, 1]]))


def _turned_back(rings: Floats, angles: Floats) -> Floats:
    """The Fourier series of each picture's rings, with its needle at 0. The angles may be some degrees off."""
    series, frequencies = fft.rfft(rings)[..., 1:31], np.arange(1, 31)
    near = np.exp(1j * np.outer(frequencies, np.radians(np.arange(-25, 25, 0.5)))).astype(np.complex64)
    series = series * np.exp(1j * np.outer(np.radians(angles), frequencies)).astype(np.complex64)[:, None]
    for _ in range(2):
        fits = ((series * series.mean(axis=0).conj() * _RADII[:, None].astype(np.float32)).sum(axis=1) @ near).real
        series = series * near.T[fits.argmax(axis=1), None]
    return np.asarray(series)


def _changes(pictures: Sequence[Pixels]) -> Floats:
    """How much each picture differs from the usual one, from 0 to 1. What always differs, such as an edge, does not."""
    shape = np.median([picture.shape[1::-1] for picture in pictures], axis=0)
    size = np.maximum(8, shape * _SEARCH_SIDE / shape.max()).round().astype(int)
    small = np.array([cv2.resize(own, size.tolist(), interpolation=cv2.INTER_AREA) for own in pictures], np.float32)
    usual = np.median(small * (128 / (small.mean(axis=(1, 2), keepdims=True) + 1)), axis=0)
    changes = np.array([magnitude(own - relit(usual, own, np.ones(own.shape[:2], bool))) for own in small])
    changes = (changes - 1.5 * np.median(changes, axis=0)).clip(min=0)
    return np.asarray(np.sqrt(changes / (changes.max(axis=(1, 2), keepdims=True) + 3)))


def _candidates(changes: Floats) -> Iterator[tuple[int, Floats]]:
    """Needle lengths with pivots. From a pivot, a line of change starts in every picture."""
    height, width = changes.shape[1:]
    for length in _LENGTHS:
        shape = [fft.next_fast_len(side + length, real=True) for side in (height, width)]
        spectra, best, total = fft.rfft2(changes, shape), np.zeros_like(changes), np.zeros_like(changes)
        for x, y in circles(np.linspace(0.2, 1, 2 * length) * length, _DIRECTIONS).transpose(2, 0, 1):
            ray = np.zeros(shape, np.float32)
            np.add.at(ray, (-y.round().astype(int), -x.round().astype(int)), 1)
            along = fft.irfft2(spectra * fft.rfft2(ray), shape)[:, :height, :width]
            best, total = np.maximum(best, along), total + along
        votes = blurred((best - total / _DIRECTIONS).mean(axis=0), 1)
        for _ in range(_CANDIDATES):
            pivot = cv2.minMaxLoc(votes)[3]
            yield length, np.array(pivot)
            cv2.circle(votes, pivot, length // 2, 0, -1)
        yield length, np.array([width - 1, height - 1]) / 2
