"""Homographies: applying one, fitting one, and telling whether a camera that has moved a little can explain it."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]
"""A 3x3 homography. Whole numbers are the centres of pixels, as in OpenCV."""
Points = NDArray[Any]
"""One x and y in each row."""
Size = tuple[int, int]

_MAX_ROLL = 35.0  # degrees
_MAX_ZOOM = 2.0
_MAX_STRETCH = 1.5
_UNIT = 300.0  # pixels. In this unit the fit's eight numbers are of one size.
_USUAL_DISTORTION = 5.0  # pixels of shear or perspective at that distance from the centre


def mapped(matrix: Matrix, points: Points) -> Points:
    projected = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(projected[:, :2] / projected[:, 2:])


def distances(matrix: Matrix, sources: Points, targets: Points) -> NDArray[Any]:
    return np.asarray(np.linalg.norm(mapped(matrix, sources) - targets, axis=1))


def shift(x: float, y: float) -> Matrix:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def scaling(source: Size, target: Size) -> Matrix:
    """From the pixels of a picture to those of a resized copy."""
    stretch = np.diag([target[0] / source[0], target[1] / source[1], 1])
    return np.asarray(shift(-0.5, -0.5) @ stretch @ shift(0.5, 0.5))


def corners(left: float, top: float, right: float, bottom: float) -> Points:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def fitted(sources: Points, targets: Points) -> Matrix:
    """The least-squares homography, with no more shear and perspective than the points demand.

    So points that lie along a line or in one corner cannot bend the rest of the picture.
    """
    before, after = (np.diag([1 / _UNIT, 1 / _UNIT, 1]) @ shift(*-each.mean(axis=0)) for each in (sources, targets))
    (x, y), (u, v) = mapped(before, sources).T, mapped(after, targets).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = np.column_stack([x, y, one, zero, zero, zero, -u * x, -u * y])
    down = np.column_stack([zero, zero, zero, x, y, one, -v * x, -v * y])
    unit = np.eye(8)
    distortions = np.array([unit[0] - unit[4], unit[1] + unit[3], unit[6], unit[7]])
    equations, values, weight = np.vstack([across, down]), np.concatenate([u, v]), 1.0
    for _ in range(2):  # the second pass knows how noisy the points are
        system = np.vstack([equations, distortions * weight])
        numbers = np.linalg.lstsq(system, np.concatenate([values, np.zeros(4)]), rcond=None)[0]
        weight = max(0.02, 2 * _UNIT * float(np.std(equations @ numbers - values)) / _USUAL_DISTORTION)
    return np.asarray(np.linalg.inv(after) @ np.append(numbers, 1).reshape(3, 3) @ before)


def consensus(sources: Points, targets: Points, *, tolerance: float) -> NDArray[np.bool_]:
    """The largest set of pairs that one homography explains. OpenCV's RANSAC has a fixed seed."""
    best = np.zeros(len(sources), bool)
    if len(sources) < 3:
        return best
    before, after = sources.astype(np.float32), targets.astype(np.float32)
    _, similar = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=tolerance, refineIters=0)
    best = best if similar is None else similar.ravel().astype(bool)
    for _ in range(5 if best.sum() >= 3 else 0):  # a similarity holds in a part of the picture, and the part grows
        count, best = best.sum(), distances(fitted(sources[best], targets[best]), sources, targets) < tolerance
        if best.sum() <= 1.05 * count:
            break
    return best


def is_plausible(matrix: Matrix, size: Size) -> bool:
    """Whether no part of a picture of this size is mirrored, folded, or much turned, zoomed or stretched."""
    points = corners(0, 0, *size)
    if not np.isfinite(matrix).all() or np.ptp(np.sign(points @ matrix[2, :2] + matrix[2, 2])):
        return False
    for point in points:
        origin, *steps = mapped(matrix, point + np.array([[0, 0], [1, 0], [0, 1]]))
        (a, c), (b, d) = local = np.array(steps) - origin
        longest, shortest = np.linalg.svd(local, compute_uv=False)
        is_upright = a * d > b * c and abs(math.degrees(math.atan2(c - b, a + d))) <= _MAX_ROLL
        if not (is_upright and shortest >= 1 / _MAX_ZOOM and longest <= min(_MAX_ZOOM, _MAX_STRETCH * shortest)):
            return False
    return True
