"""Learns a gauge from labelled readings, or says why they do not allow that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats
from insightsee_ros.answerers.taught.gauge.gauge import GaugeDescription, arrays_of
from insightsee_ros.answerers.taught.gauge.scale import error_text
from insightsee_ros.core import Pixels
from insightsee_ros.teaching.examples import Example, Labels
from insightsee_ros.teaching.gauge.agreement import MIN_READINGS
from insightsee_ros.teaching.gauge.fitting import fit_reader
from insightsee_ros.teaching.gauge.held_out import HeldOutTest, held_out_test, limits_of
from insightsee_ros.teaching.gauge.summary import GaugeSummary
from insightsee_ros.teaching.motion import cure_for_motion
from insightsee_ros.teaching.summary import Taught

_MIN_PICTURES, _MIN_DIALS = 10, 40  # of one gauge; and of dials that have no face in common
_ONE_FACE, _SURELY_ONE_FACE = 0.6, 0.85
"""The match that makes pictures one gauge. Different dials can look much alike, so where there are enough labels for
those, it must be higher, and if one face does not fit the labels, they are tried without."""
_FOLDS, _MIN_GROUPS = 10, 3
_MIN_SWEEP = 25  # degrees
_MIN_AGREEING, _MIN_READ = 0.75, 0.6  # as shares of the pictures that were read, and of all
_MAX_ERROR, _MAX_UNSTEADY_ERROR, _WIDE_GAP = 0.12, 0.05, 0.25  # as shares of the taught range
_SIDE, _MAX_SHIFT = 128, 4  # pixels, of the small copies in which a moving view is looked for
_SPREAD_THEM = "Label 20 or more pictures, with readings from all over the range that the gauge is to read."
_CHECK = "Check that the labels are what the needle shows, and that the region has one round gauge with one needle."
_NO_FACE = (
    "The pictures do not show one gauge in one place. They are learned as crops of different dials, on which glare "
    "and covers are harder to notice."
)
_MOVES = "The view moves from picture to picture, and the answer is unsure whenever it has moved far."


def teach(labels: Labels) -> Taught:
    readings = np.array([float(example.label) for example in labels.examples])
    groups = _groups(labels.examples, readings)
    summary = GaugeSummary.of(labels, groups=len(set(groups)))
    if len(readings) < _MIN_PICTURES or len(set(readings)) < MIN_READINGS:
        summary.refusal = (
            f"There are too few labels: {len(readings)} pictures with {len(set(readings))} different readings. A gauge "
            f"needs at least {_MIN_PICTURES} pictures with {MIN_READINGS} different readings. {_SPREAD_THEM}"
        )
        return Taught(summary)

    folds, pictures = groups % _FOLDS, [example.pixels for example in labels.examples]
    moves, cure = _view_moves(pictures), cure_for_motion(labels)
    for least_match in (_SURELY_ONE_FACE, np.inf) if len(readings) >= _MIN_DIALS else (_ONE_FACE,):
        reader, sights = fit_reader(pictures, readings, folds, least_match=least_match)
        has_face = bool(reader.face.size)
        limits = limits_of(sights, has_face=has_face)
        test = held_out_test(sights, limits, readings, folds)
        refusal = _refusal(test, readings, has_face=has_face, moves=moves, cure=cure)
        summary.refusal = refusal and (summary.refusal or refusal)
        if not (refusal and has_face):
            break
    if summary.refusal or not test:
        return Taught(summary)

    _add_test(summary, test, labels.examples)
    summary.label_next += _gaps(readings[test.fits])
    if moves or not has_face:
        summary.warnings.append(f"{_MOVES if has_face else _NO_FACE} {cure}")
    file = labels.file(GaugeDescription, arrays_of(reader), groups=summary.groups, scale=test.scale, limits=limits)
    return Taught(summary, file)


def _groups(examples: Sequence[Example], readings: Floats) -> Floats:
    """A number for each example. Pictures of one reading may be near copies, so by default they are one group."""
    given = [example.item.group.casefold() for example in examples]
    if all(given) and len(set(given)) >= _MIN_GROUPS:
        return np.unique(given, return_inverse=True)[1]
    return np.unique(readings, return_inverse=True)[1]


def _refusal(test: HeldOutTest | None, readings: Floats, *, has_face: bool, moves: bool, cure: str) -> str:
    is_steady = has_face and not moves
    if not moves and test and (sweep := abs(test.scale.sweep)) < _MIN_SWEEP:
        return f"The readings are too alike: the needle turns by only {sweep:.0f} degrees. {_SPREAD_THEM}"
    misfit = _misfit(test, readings, _MAX_ERROR if is_steady else _MAX_UNSTEADY_ERROR)
    if not (misfit or has_face) and len(readings) < _MIN_DIALS:
        misfit = f"The pictures do not show one gauge in one place, and different dials need {_MIN_DIALS} labels."
    if misfit and moves:
        return f"The view moves from picture to picture. {misfit} {cure}"
    return misfit and f"{misfit} {_CHECK}" + f" {cure}" * (not has_face)


def _misfit(test: HeldOutTest | None, readings: Floats, max_error: float) -> str:
    if not test:
        return "The labels fit no needle: nothing in the pictures turns with them."
    read = sum(not (doubt and doubt.is_about_the_picture) for doubt in test.doubts)
    if test.fits.sum() < max(_MIN_AGREEING * read, _MIN_READ * len(readings)):
        return f"The labels fit no needle: at best, {test.fits.sum()} of {len(readings)} agree with one."
    if test.error > max_error * np.ptp(readings[test.fits]):
        return f"The labels fit no needle well: readings would be off by up to {error_text(test.error)}."
    return ""


def _view_moves(pictures: Sequence[Pixels]) -> bool:
    """Blank pictures are left out, because any shift fits them."""
    small = [cv2.resize(own, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).mean(axis=2) for own in pictures]
    shifts = [np.linalg.norm(cv2.phaseCorrelate(*pair)[0]) for pair in pairwise(own for own in small if own.std() > 2)]
    return bool(shifts and np.median(shifts) > _MAX_SHIFT)


def _add_test(summary: GaugeSummary, test: HeldOutTest, examples: Sequence[Example]) -> None:
    scale = test.scale
    summary.low, summary.high = map(float, scale.ends)
    summary.is_circle, summary.sweep, summary.error = scale.is_circle, scale.sweep, float(error_text(test.error))
    summary.answered = test.doubts.count(None)
    summary.doubts = dict(Counter(doubt.message(scale) for doubt in test.doubts if doubt).most_common())
    for example, reading, doubt, fits in zip(examples, test.readings, test.doubts, test.fits, strict=True):
        if not fits and not (doubt and doubt.is_about_the_picture):
            seen = doubt.message(scale) if doubt else f"The needle seems to point at {scale.text(reading, test.error)}."
            summary.suspect(example, seen)


def _gaps(readings: Floats) -> Iterator[str]:
    known = np.unique(readings)
    for index in np.flatnonzero(np.diff(known) > _WIDE_GAP * np.ptp(known)):
        yield f"Label readings between {known[index]:.12g} and {known[index + 1]:.12g}. There are none yet."
