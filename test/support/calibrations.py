"""Calibration files for an Engine's present configuration."""

import asyncio
from functools import cache

from insightsee_ros import Question
from insightsee_ros.confidence.file import Calibration, Curve, Fit
from insightsee_ros.confidence.shipped import fits as shipped
from insightsee_ros.core import digest
from insightsee_ros.engine.startup import ANY_QUESTION
from support.server import Say

HALVED = Curve(slope=0.5)  # 0.9 becomes 0.75, and 0.8 two thirds


def identity_of(engine, **options):
    """This loads the Engine's models."""
    request = engine.resolve(Question(ANY_QUESTION, **options))
    loading = engine.pipeline.failover.main.ready()
    return engine.pipeline.configurations.identity(
        request, asyncio.run_coroutine_threadsafe(loading, engine.loop).result()
    )


def fit_of(identity, **fields):
    model = next(value for name, value in identity.items() if name.endswith("'s model"))
    made = {"strategy": identity["strategy"], "model": model, "config_id": digest(identity), "identity": identity}
    return Fit(**made | {"rows": 99, "groups": 99, "curve": HALVED} | fields)


def write_calibration(path, *fits):
    path.write_text(Calibration(fits=fits).to_json())
    return str(path)


def ship(monkeypatch, folder, identity, **limits):
    """Make the HALVED curve the only shipped calibration, with a limit for each of the given kinds."""
    fit = fit_of(identity).model_dump()
    own = [shipped.ShippedFit(**fit | {"scope": {"kinds": [kind]}, "limit": limit}) for kind, limit in limits.items()]
    (folder / "model.json").write_text(shipped.ShippedCalibration(fits=own).to_json())
    monkeypatch.setattr(shipped, "FOLDER", folder)
    monkeypatch.setattr(shipped, "shipped_fits", cache(shipped.shipped_fits.__wrapped__))


def said(word, probability):
    return Say(word, [(word, {word: probability})])
