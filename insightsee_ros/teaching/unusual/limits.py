"""Chooses the scores up to which a picture is normal, and from which it is flagged. A score of 1 is the usual one."""

from collections.abc import Sequence

import numpy as np

from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual
from insightsee_ros.answerers.taught.unusual.limits import Limits

_BAND = 1.3  # from the limit of normal to that of flagged
_FLAGGED, _HIGHEST_FLAGGED, _LOWEST_FLAGGED = 1.5, 2.0, 1.2
_WEAK_DRAWN, _WEAK_LABELLED = 0.25, 0.1  # quantiles
_MARGIN = 0.8


def choose_limits(
    usual: Usual, *, is_steady: bool, drawn: Sequence[Difference], labelled: Sequence[Difference]
) -> Limits:
    """The differences are those of pictures with a drawn object, and of pictures that are labelled as changed.

    If even the weaker drawn objects stand far out, flagging starts halfway to them, which costs little and spares
    false alarms on days unlike the taught ones. The limit of normal follows only for a steady scene, whose usual score
    rests on no more than a few copies.

    Labelled changes only lower the limits: that they are all large does
    not mean that smaller ones may pass.
    """
    weak = float(np.quantile([own.score(usual) for own in drawn], _WEAK_DRAWN))
    flagged = float(np.clip(weak, _FLAGGED**2, _HIGHEST_FLAGGED**2)) ** 0.5
    if noticeable := [score for own in labelled if (score := own.score(usual)) > 1]:
        below_them = _MARGIN * float(np.quantile(noticeable, _WEAK_LABELLED))
        flagged = min(flagged, max(_LOWEST_FLAGGED, below_them))
    normal = (flagged if is_steady else min(flagged, _FLAGGED)) / _BAND
    return Limits(usual=usual, max_normal=max(1.0, normal), min_flagged=flagged)
