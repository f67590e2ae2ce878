"""The shipped calibrations themselves. When one no longer fits, docs/contributing.md says how to renew it."""

import pytest

from insightsee_ros import Question, Settings
from insightsee_ros.confidence.shipped.fits import shipped_fit, shipped_fits
from insightsee_ros.core import differences, digest
from insightsee_ros.engine import startup
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.settings.file import load_settings
from insightsee_ros.settings.store import SettingsStore
from support.calibrations import identity_of

KINDS = ("yes_no", "choice", "count", "text")


def expected_identity(settings):
    with EngineRuntime(SettingsStore(settings)) as engine:
        request = engine.resolve(Question(startup.ANY_QUESTION))
        return engine.pipeline.configurations.identity(request, startup.expected_models(engine.pipeline, request))


@pytest.mark.parametrize(
    "fit", [fit for fit in shipped_fits() if fit.identity], ids=lambda f: f"{f.model}-{f.strategy}"
)
def test_each_still_fits_the_default_settings(fit):
    now = expected_identity(Settings(model=fit.model, strategy=fit.strategy))
    assert digest(now) == fit.config_id, f"Run scripts/renew_calibration: {differences(fit.identity, now)}"


@pytest.mark.parametrize("model", ["smolvlm-500m", "smolvlm-256m"])
def test_the_default_debate_has_a_fit_for_each_common_kind(model):
    identity = expected_identity(Settings(model=model))
    assert [kind for kind in KINDS if not shipped_fit(identity, kind)] == []


def test_it_holds_for_the_preset_and_for_the_model_that_auto_chooses(embedded, make_engine):
    assert shipped_fit(expected_identity(load_settings("embedded")), "yes_no").model == "smolvlm-500m"
    assert shipped_fit(identity_of(make_engine(base_url="", model="auto")), "yes_no").model == "smolvlm-500m"
