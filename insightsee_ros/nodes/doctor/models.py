"""Checks that each configured model can see pictures, and that the calibrations hold for it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.confidence.calibrator import Calibrator
from insightsee_ros.core import (
    ROLES,
    Decision,
    Encoded,
    Failure,
    Finding,
    Grade,
    Question,
    Role,
    SettingsError,
    Status,
    excerpt,
)
from insightsee_ros.engine.configuration import Configurations
from insightsee_ros.engine.resolver import Resolver
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.engine.single_model import as_calibrated, settings_of_one_model
from insightsee_ros.engine.startup import declared
from insightsee_ros.models.embedded.vision_check import COLOURS, QUESTION, circle, colour_named
from insightsee_ros.models.model import ModelInfo
from insightsee_ros.networks.runtime import follow_use_gpu
from insightsee_ros.nodes.doctor.answerers import check_answerers
from insightsee_ros.nodes.doctor.speed import check_speed, grade_one_call
from insightsee_ros.nodes.doctor.stations import check_stations
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.settings import OFFLINE_TIMEOUT, Settings
from insightsee_ros.settings.store import SettingsStore

_MODEL_IDENTITY = {"model", "base_url", "api_key_env", "extra_body", "reply_style", "answer_tokens"}


def check_models(settings: Settings) -> Iterator[Finding]:
    """The models are checked one at a time, so that two embedded models are never in memory together."""
    follow_use_gpu(settings.use_gpu)
    checked: dict[str, ModelInfo] = {}
    all_can_see = has_agents = bool(Answerers(settings).needed_at_start().roles)
    if not has_agents:
        yield Finding("skipped", "model", "These settings need no language model, so none is loaded.")
    for spec, users in _distinct_models(settings) if has_agents else ():
        try:
            decisions, model, notes = _ask_colours(spec, settings)
            grade, message = _grade_vision(decisions)
        except (Failure, SettingsError) as error:
            model, grade, message, notes = None, "failed", str(error), []
        all_can_see &= grade == "ok" or users == ["fallback"]
        if grade == "ok" and (users == ["fallback"] or any(settings.agent_model(role).base_url for role in ROLES)):
            grade, time = grade_one_call(decisions[-1].usage.seconds, settings)
            message = f"{message} {time}"
        checked |= dict.fromkeys(users, model) if model else {}
        who = ", ".join(users).replace(", ".join(ROLES), "every agent")
        yield Finding(grade, f"model {model.name if model else spec.model} ({who})", " ".join([message, *notes]))
    loaded = {role: replace(checked[role], spec=settings.agent_model(role)) for role in ROLES if role in checked}
    for path, setting in {path: name for name, path in reversed(settings.paths("calibration").items()) if path}.items():
        grade, message = _check_calibration(path, settings, loaded)
        yield Finding(grade, setting, message)
    yield from check_speed(settings) if all_can_see else ()
    yield from check_stations(settings)
    yield from check_answerers(settings)


def _distinct_models(settings: Settings) -> list[tuple[ModelSpec, list[str]]]:
    specs = {role: settings.agent_model(role) for role in ROLES} | {"fallback": settings.fallback_model()}
    found: dict[str, tuple[ModelSpec, list[str]]] = {}
    for user, spec in specs.items():
        if spec:
            found.setdefault(spec.model_dump_json(include=_MODEL_IDENTITY), (spec, []))[1].append(user)
    return list(found.values())


def _ask_colours(spec: ModelSpec, settings: Settings) -> tuple[list[Decision], ModelInfo | None, list[str]]:
    """The answers about each circle's colour, the model that gave them, and where and why an embedded one runs.

    A separate Engine keeps the user's fallback, threshold, caps and prompts out.
    """
    own = settings_of_one_model(spec, settings)
    with suppress(SettingsError):  # the calibration has a finding of its own
        own = own.changed(as_calibrated(spec, settings))
    decisions, options = [], dict[str, Any](kind="text", strategy="direct")
    with EngineRuntime(SettingsStore(own)) as engine:
        if not spec.base_url:
            engine.load().result()  # first, so that loading does not count against the timeout
            options["timeout"] = OFFLINE_TIMEOUT  # its speed has a finding of its own
        for colour in COLOURS:
            decisions.append(engine.ask(Question(QUESTION, image=Encoded(circle(colour)), **options)))
            if decisions[-1].status not in (Status.ANSWERED, Status.UNSURE):
                break
        embedded = engine.pipeline.pool.embedded
        model = ModelInfo(decisions[0].model, spec) if decisions[0].model else None
        if not spec.base_url and (ran := embedded.expected(own.model)):
            model = ModelInfo.of(
                ran._replace(image_side=own.max_image_side or ran.image_side), spec, embedded.weights(ran)
            )
        return decisions, model, [*(f"It runs on {device}." for device in embedded.devices.values()), *embedded.choices]


def _grade_vision(decisions: list[Decision]) -> tuple[Grade, str]:
    if decisions[-1].status not in (Status.ANSWERED, Status.UNSURE):
        return "failed", decisions[-1].message
    first, second = COLOURS
    named = [colour_named(decision.answer) for decision in decisions]
    if named == [first, second]:
        seconds = " and ".join(f"{decision.usage.seconds:.1f} s" for decision in decisions)
        return "ok", f"The model can see: it recognised a {first} and a {second} circle, in {seconds}."
    quoted = [excerpt(decision.answer or "cannot tell", length=60).removesuffix(".") for decision in decisions]
    said = " and then ".join(quoted)
    cure = "Check that the model takes pictures, and that the server passes them on; llama.cpp needs its --mmproj file."
    if named[1] == first:
        cure = f"The answer may be about the previous picture: update the server, or turn its cache off. {cure}"
    return "failed", f"The model cannot see: for a {first} and then a {second} circle, it answered {said}. {cure}"


def _check_calibration(path: str, settings: Settings, loaded: dict[Role, ModelInfo]) -> tuple[Grade, str]:
    """Check the calibration against the strategy of the node, and of each named question and watch that uses it."""
    try:
        Calibrator(path)
        resolver = Resolver(SettingsStore(settings))
        configurations = Configurations(resolver.answerers)
        requests = [own for own, _ in declared(resolver, settings) if own.settings.calibration == path]
        if not (used := [own for own in requests if configurations.calibrator(own).fits]):
            return (
                "warning",
                f"{path} is not used, because no calibration applies to the strategies that it is set for.",
            )
        identities = []
        with suppress(SettingsError):  # the prompts have a finding of their own
            identities = [configurations.identity(request, loaded) for request in used]
        for request, identity in zip(used, identities, strict=False):
            configurations.calibrator(request).check(identity, request.settings)
    except SettingsError as error:
        return "failed", str(error)
    if not identities or any(None in identity.values() for identity in identities):
        return "skipped", "The calibration depends on the models and the prompts. Fix those first."
    return "ok", f"{path} matches these models, prompts and settings."
