"""What the answers to a Request depend on, and whether its calibration holds for that."""

from collections.abc import Mapping, Sequence

from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.answerers.request import Request
from insightsee_ros.confidence.calibrator import Calibrator
from insightsee_ros.core import Identity, Role
from insightsee_ros.models.model import ModelInfo, model_identity
from insightsee_ros.settings.named_files import NamedFiles

_NO_CALIBRATION = Calibrator("")


class Configurations:
    def __init__(self, answerers: Answerers) -> None:
        self._answerers, self.calibrations = answerers, NamedFiles("calibration", Calibrator)

    def identity(self, request: Request, models: Mapping[Role, ModelInfo]) -> Identity:
        """That of the request's own answerer. `models` lacks those for which `auto` has not been settled yet."""
        answerer, settings = self._answerers.of(request.strategy), request.settings
        identity: Identity = {"strategy": request.strategy}
        for role in answerer.needs(settings).roles:
            identity |= {"temperature": settings.temperature} | model_identity(role, models.get(role), settings)
        identity |= {"on_doubt": settings.on_doubt} if answerer.passes_on_doubt else {}
        return identity | answerer.identity(request)

    def calibrator(self, request: Request) -> Calibrator:
        applies = self._answerers.of(request.strategy).takes_thresholds
        return self.calibrations.of(request.settings) if applies else _NO_CALIBRATION

    def defaults_in_use(self, request: Request) -> str:
        """What `calibration: auto` does to the request's answers, in the words that a run stores."""
        if not self.calibrator(request).is_shipped:
            return "none"
        return "the shipped calibration" + " and the limits for guesses" * (request.settings.min_confidence < 0)


def chained(identities: Sequence[Identity]) -> Identity:
    """One identity for an answerer and the `on_doubt` strategy that follows it. The first gives `strategy`."""
    return {name: value for identity in reversed(identities) for name, value in identity.items()}
