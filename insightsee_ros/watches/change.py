"""Detects change by frame differencing. A small object or smoke is a change; noise and slow lighting drift are not."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import Frame

Thumbnail = NDArray[np.float32]
"""A cell that was out of view at a station is NaN."""

_CELLS = 96 * 64  # thumbnail size: 0.5% of a frame is 30 cells, and averaging over a cell removes most of the noise
_CHANGED_CELLS = 6  # the scene has changed when this many cells have changed
_MIN_STEP, _MAX_STEP = 12.0, 32.0  # of 255: a cell's threshold adapts to the noise, within these limits
_SIGMAS = 6 * 1.48  # six standard deviations, estimated from the median absolute deviation
_FLICKER = 8.0  # of 255: a brightness change of the whole frame is ignored up to this size
_DRIFT = 2.0  # a scene that is twice as bright, or half as bright, may look different to a model
_TILES = 3  # a side. Smoke may fill only a part of the view, such as that under the ceiling.
_FADED = 0.75  # the share of a tile's contrast that is left when it counts as faded
_LEAST_CONTRAST, _HIGHLIGHT = 4.0, 240  # of 255: a standard deviation, and the level from which a cell may be clipped
_COME_INTO_VIEW = 0.03  # the share of the cells


def thumbnails_of(scene: Scene) -> list[Thumbnail]:
    """All places that are not the station count as one scene, so a robot on its way is not asked again and again."""
    return [] if scene.not_at_station else thumbnails(scene.frames())


def thumbnails(frames: Sequence[Frame]) -> list[Thumbnail]:
    return [_thumbnail(frame) for frame in frames]


def differs(now: Sequence[Thumbnail], *, previous: Sequence[Thumbnail], judged: Sequence[Thumbnail]) -> bool:
    """Whether the scene has changed since the previous check, or since the frames that the model judged.

    Any sudden change since `previous` counts, even a lamp being switched on. Lighting drift since `judged` does not.
    """
    if len({tuple(thumbnail.shape for thumbnail in each) for each in (now, previous, judged)}) > 1:
        return True
    return any(
        (np.isnan(then) & ~np.isnan(own)).mean() > _COME_INTO_VIEW
        or _changed_suddenly(*_seen_in_both(own, before))
        or _changed_slowly(*_seen_in_both(own, then))
        for own, before, then in zip(now, previous, judged, strict=True)
    )


def _seen_in_both(now: Thumbnail, before: Thumbnail) -> tuple[Thumbnail, Thumbnail]:
    """The other cells become white, which the comparisons take for clipped, and leave out."""
    unseen, white = np.isnan(now + before), np.float32(255)
    return np.where(unseen, white, now), np.where(unseen, white, before)


def _thumbnail(frame: Frame) -> Thumbnail:
    scale = min(1.0, (_CELLS / (frame.width * frame.height)) ** 0.5)
    size = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    cells = cv2.resize(np.ascontiguousarray(frame.pixels), size, interpolation=cv2.INTER_AREA).astype(np.float32)
    cells = np.asarray(cv2.blur(cells, (3, 3)) if scale > 1 / 3 else cells)  # a small frame's cells are still noisy
    if frame.visible is not None:
        unseen = cv2.resize((~frame.visible).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        cells[cv2.dilate(unseen, np.ones((3, 3))) > 0] = np.nan
    return cells


def _changed_suddenly(now: Thumbnail, before: Thumbnail) -> bool:
    step = now - before
    residual = step - np.clip(np.median(step, axis=(0, 1)), -_FLICKER, _FLICKER)
    return _exceeds_noise(residual, noise=residual)


def _changed_slowly(now: Thumbnail, before: Thumbnail) -> bool:
    if not 1 / _DRIFT < (now.mean() + _MIN_STEP) / (before.mean() + _MIN_STEP) < _DRIFT:
        return True
    if _contrast_changed(now, before):
        return True
    step = now - before
    light = np.dstack([_lighting_change(now[..., channel], before[..., channel]) for channel in range(3)])
    # A cell with saturated pixels shows only part of a lighting change, so any value from 0 to `light` is ignored.
    return _exceeds_noise(step - np.clip(step, np.minimum(light, 0), np.maximum(light, 0)), noise=step - light)


def _contrast_changed(now: Thumbnail, before: Thumbnail) -> bool:
    """Whether smoke or fog has come or gone, which the lighting fit would take for a change of light.

    Less light lowers contrast and brightness alike. Smoke scatters light, so the contrast falls by more.
    """
    both = np.dstack([now.mean(axis=2), before.mean(axis=2), np.maximum(now, before).max(axis=2)])
    for band in np.array_split(both, _TILES):
        for tile in np.array_split(band, _TILES, axis=1):
            cells = tile[tile[..., 2] < _HIGHLIGHT][:, :2]
            if len(cells) > max(_CHANGED_CELLS, tile[..., 0].size / 4):
                (faint, faint_level), (clear, clear_level) = sorted(zip(cells.std(0), cells.mean(0), strict=True))
                if clear > _LEAST_CONTRAST and faint < _FADED * clear * min(1, faint_level / clear_level):
                    return True
    return False


def _lighting_change(now: Thumbnail, before: Thumbnail) -> NDArray[Any]:
    """The part of the difference that exposure, contrast and light from one side explain, by a least-squares fit."""
    y, x = np.mgrid[0 : 1 : now.shape[0] * 1j, 0 : 1 : now.shape[1] * 1j]
    level = before / 255
    terms = np.dstack([np.ones_like(level), level, level**2, x * level, y * level])
    exposed = (np.minimum(now, before) > 2) & (np.maximum(now, before) < 250)
    fitted = exposed if exposed.mean() > 0.1 else np.ones_like(exposed)
    return np.asarray(terms @ np.linalg.lstsq(terms[fitted], (now - before)[fitted], rcond=1e-3)[0])


def _exceeds_noise(difference: NDArray[Any], *, noise: NDArray[Any]) -> bool:
    threshold = np.clip(_SIGMAS * np.median(np.abs(noise)), _MIN_STEP, _MAX_STEP)
    changed = np.abs(difference).max(axis=2) > threshold
    return bool(changed.sum() >= max(1, _CHANGED_CELLS * changed.size / _CELLS))
