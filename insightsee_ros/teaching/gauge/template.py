"""Learns the needle's template by ridge regression, one frequency at a time, as a correlation filter is learned."""

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats
from insightsee_ros.answerers.taught.gauge.needle import FREQUENCIES, round_the_dial

_FREQUENCIES = np.arange(1, FREQUENCIES + 1)
_PEAK = np.exp(-0.5 * np.square(_FREQUENCIES * np.radians(3.5)))  # the wanted response is a bell of this width
_RIDGE = 30.0


def fit_template(spectra: Floats, angles: Floats, is_used: Floats, folds: Floats) -> tuple[Floats, Floats]:
    """The template, and each picture's response to a template that has not seen the picture's fold.

    The usual height of those responses at the needle is 1.
    """
    rows = spectra.transpose(1, 0, 2)
    wanted = (_PEAK[:, None] * np.exp(-1j * np.outer(_FREQUENCIES, np.radians(angles))))[..., None] * is_used[:, None]
    used = rows * is_used[:, None]
    adjoint = used.conj().transpose(0, 2, 1)
    power = np.square(np.abs(rows[:, is_used])).mean(axis=(1, 2))
    ridge = _RIDGE * (power + power.mean() + 1e-9)
    solver = np.linalg.solve(adjoint @ used + ridge[:, None, None] * np.eye(rows.shape[2]), adjoint)
    template = solver @ wanted
    held_out = rows @ template
    for fold in np.unique(folds[is_used]):  # the residuals of ridge regression give those without a fold exactly
        own = np.flatnonzero(is_used & (folds == fold))
        leverage = rows[:, own] @ solver[:, :, own]
        errors = np.linalg.solve(np.eye(len(own)) - leverage, wanted[:, own] - held_out[:, own])
        held_out[:, own] = wanted[:, own] - errors
    responses = round_the_dial(held_out[..., 0].T)
    height = np.median(responses[is_used].max(axis=1)) + 1e-9
    return template[..., 0] / height, responses / height
