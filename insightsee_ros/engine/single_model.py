"""Settings with which one model can be loaded on its own, exactly as a node with the whole configuration loads it."""

from typing import Any

from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.confidence.calibrator import Calibrator
from insightsee_ros.models.embedded.catalog import REPOSITORIES, is_embedded_auto
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.settings import Settings

LOADING_SETTINGS = {"timeout", "max_retries", "max_image_side", "embedded_threads", "embedded_encoder", "use_gpu"}


def settings_of_one_model(spec: ModelSpec, settings: Settings) -> Settings:
    """They leave out the user's other models, fallback, caps, prompts, thresholds, classifiers and tools."""
    values: dict[str, Any] = spec.model_dump() | settings.model_dump(include=LOADING_SETTINGS)
    values["strategy"] = "direct" if settings.agents_strategies() == ["direct"] else "debate"  # auto goes by this
    return Settings(**values, debate_tools=(), min_confidence=0.0)


def as_calibrated(spec: ModelSpec, settings: Settings) -> dict[str, Any]:
    """The model and picture size that a calibration gives to the embedded `auto`. May raise SettingsError."""
    for answerer, own in Answerers(settings).in_use() if is_embedded_auto(spec) else ():
        fit = Calibrator(own.calibration).fit(own.strategy) if answerer.takes_thresholds else None
        for role in answerer.needs(own).roles:
            name, side = fit.model_of(role) if fit else ("", 0)
            if name in REPOSITORIES and is_embedded_auto(own.agent_model(role)):
                return {"model": name, "max_image_side": settings.max_image_side or side}
    return {}
