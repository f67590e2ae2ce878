"""Deciding whether a calibration holds for a request."""

import logging
import shlex

from insightsee_ros.answers.task import Task
from insightsee_ros.common.text_file import read_text
from insightsee_ros.confidence.file import Calibration, Fit, FittedQuestion
from insightsee_ros.confidence.migration import change_since_release
from insightsee_ros.confidence.policy import ConfidencePolicy
from insightsee_ros.confidence.shipped.policy import DefaultPolicy
from insightsee_ros.core import Identity, Question, SettingsError, differences, digest, user_path
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 100


class Calibrator:
    """What the setting `calibration` names. The methods raise SettingsError when a user's file does not fit.

    The shipped calibrations are not in `fits`, because nothing is refused for them: they apply where they hold.
    """

    def __init__(self, setting: str) -> None:
        self.is_shipped = setting == "auto"
        path = "" if self.is_shipped else setting
        self.path, self._warned, self._fitting_ids = path, set[FittedQuestion](), set[str]()
        text = read_text(user_path(path)) if path else ""
        try:
            self.fits = Calibration.from_json(text).fits if path else ()
        except SettingsError as error:
            raise SettingsError(f"calibration is {path}: {error}") from None
        self.digest = digest([fit.model_dump() for fit in self.fits]) if path else ""

    def fit(self, strategy: str) -> Fit | None:
        for fit in self.fits:
            if fit.strategy == strategy:
                return fit
        if self.fits:
            fitted = " and ".join(fit.strategy for fit in self.fits)
            raise SettingsError(
                f"The calibration {self.path} is for the strategy {fitted}, not {strategy}. "
                "Use that, or calibrate a run that has both."
            )
        return None

    def check(self, identity: Identity, settings: Settings) -> None:
        """Check that the calibration was made for this identity, as far as the identity is known yet."""
        if not (fit := self.fit(settings.strategy)) or (config_id := digest(identity)) in self._fitting_ids:
            return
        if fit.config_id == config_id:
            change = ""
        elif fit.identity is None:
            change = change_since_release(fit, identity, settings)
        elif fit.identity or None in identity.values():
            change = differences(fit.identity, identity)
        else:
            change = f"it is for other models, prompts or settings (config_id {fit.config_id}, now {config_id})"
        if change:
            raise SettingsError(f"The calibration {self.path} does not hold: {change}. {self._renewal(fit, settings)}")
        self._fitting_ids.add(config_id)

    def check_covers(self, task: Task, name: str, settings: Settings) -> None:
        """Refuse a question whose every answer would be `unsure`, because the calibration was fitted on others."""
        fit = self.fit(settings.strategy)
        if (
            fit
            and fit.scope
            and not fit.scope.covers(_as_fitted(task, name, settings))
            and (fit.threshold or settings.min_confidence > 0)
        ):
            raise SettingsError(
                f"The calibration {self.path} was fitted on {fit.scope}, so every answer to {task.question!r} would "
                "be unsure. Add labelled rows for this question, then evaluate and calibrate again."
            )

    def policy(self, task: Task, name: str, identity: Identity, settings: Settings) -> ConfidencePolicy:
        """The policy for one question. A question that the calibration was not fitted on gets no calibrated answer."""
        if self.is_shipped:
            return DefaultPolicy.of(task, identity, settings.min_confidence)
        self.check(identity, settings)
        policy = self._own_policy(settings)
        if not (scope := policy.fit and policy.fit.scope) or scope.covers(asked := _as_fitted(task, name, settings)):
            return policy
        policy = policy.without_fit(f"this question, since it was fitted on {scope}")
        if asked not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(asked)
            logger.warning(
                "The calibration %s was fitted on %s, so it does not apply to %r (%s). %s "
                "Add labelled rows for this question, then evaluate and calibrate again.",
                self.path,
                scope,
                task.question[:200],
                task.kind.name,
                "Its answers are unsure." if policy.not_covered else "Its confidence is not calibrated.",
            )
        return policy

    def uncalibrated_policy(self, settings: Settings, answer: str) -> ConfidencePolicy:
        return self._own_policy(settings).without_fit(answer)

    def _own_policy(self, settings: Settings) -> ConfidencePolicy:
        return ConfidencePolicy(max(0.0, settings.min_confidence), self.fit(settings.strategy))

    def _renewal(self, fit: Fit, settings: Settings) -> str:
        unset = (f"--set {setting}=" for setting, path in settings.paths("calibration").items() if path == self.path)
        strategies = ",".join(own.strategy for own in self.fits)
        limits = fit.guarantee.as_flags() if fit.guarantee else []
        return (
            "Use the settings of its run, or renew it with your labels and your settings file:\n"
            f"  insightsee eval LABELS --config CONFIG {' '.join(unset)} --strategy {strategies} --out NEW_RUN\n"
            f"  insightsee calibrate NEW_RUN {shlex.join([*limits, '--out', str(user_path(self.path))])}"
        )


def _as_fitted(task: Task, name: str, settings: Settings) -> FittedQuestion:
    """The name counts only where several questions share the wording, so that a question can be renamed."""
    choices, is_shared = (
        task.candidates if task.kind.takes_choices else (),
        len(settings.names_for(Question(task.question))) > 1,
    )
    return FittedQuestion.of(task.question, task.kind.name, choices, name if is_shared else "")
