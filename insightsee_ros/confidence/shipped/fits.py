"""The shipped calibrations. `scripts/renew_calibration` writes one file for each model into this folder."""

import logging
from functools import cache
from pathlib import Path

from pydantic import Field

from insightsee_ros.common.text_file import read_text
from insightsee_ros.confidence.file import Calibration, Fit, Scope
from insightsee_ros.core import Identity, SettingsError, digest

logger = logging.getLogger(__name__)

FOLDER = Path(__file__).parent


class ShippedFit(Fit):
    """The fit for one strategy and the kinds of its scope. Only a strategy's first fit spells its identity out."""

    scope: Scope
    limit: float = Field(gt=0, lt=1)
    """Under this calibrated confidence, an answer is a guess. Unlike a threshold, it comes with no guarantee."""


class ShippedCalibration(Calibration):
    fits: tuple[ShippedFit, ...] = Field(min_length=1)


@cache
def shipped_fits() -> tuple[ShippedFit, ...]:
    fits: list[ShippedFit] = []
    for file in sorted(FOLDER.glob("*.json")):
        try:
            fits += ShippedCalibration.from_json(read_text(file)).fits
        except SettingsError:
            logger.warning("%s is damaged, so its model is not calibrated. Install insightsee_ros again.", file)
    return tuple(fits)


def shipped_fit(identity: Identity, kind: str) -> ShippedFit | None:
    """The fit that was made for exactly this identity and kind, if there is one."""
    config_id = digest(identity)
    return next((fit for fit in shipped_fits() if fit.config_id == config_id and kind in fit.scope.kinds), None)
