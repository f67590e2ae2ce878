"""What to evaluate, and how. These fields are the flags of `insightsee eval` and the evaluation node's parameters."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from pydantic import Field, field_validator

from insightsee_ros.core import user_path
from insightsee_ros.core.locating import Search
from insightsee_ros.data.datasets.dataset import Dataset, open_dataset
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.rows.named_questions import AsTaught
from insightsee_ros.evaluation.gate_limits import GateLimits, Texts
from insightsee_ros.evaluation.results.run_folder import Source
from insightsee_ros.settings.catalog import STRATEGY_FORMS, strategy_name
from insightsee_ros.settings.settings import Settings

_SAMPLING_TEMPERATURE = 0.7


class Plan(GateLimits):
    dataset: str = ""
    out: str = ""
    question: str = ""
    images: str = ""
    bag: str = ""
    strategies: Texts = ()
    dimensions: Texts = ()
    reflect: bool = False
    reflections: int = Field(default=1, ge=0, le=10)
    repeats: int = Field(default=1, ge=1, le=100)
    sample: int = Field(default=0, ge=0, le=100_000_000)
    probes: bool = False
    tolerance: float = Field(default=0, ge=0, le=1e15)
    concurrency: int = Field(default=0, ge=0, le=256)
    max_cost: float | None = Field(default=None, gt=0, le=1_000_000_000)
    dry_run: bool = False
    ray: str = ""

    @field_validator("strategies")
    @classmethod
    def _known_strategies(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        names = {text.strip(): strategy_name(text) for listed in given for text in listed.split(",")}
        if unknown := [text for text, name in names.items() if not name]:
            raise ValueError(f"has {min(unknown)!r}. Use {', '.join(STRATEGY_FORMS)}.")
        return tuple(dict.fromkeys(filter(None, names.values())))

    def temperature(self, settings: Settings) -> float:
        """Repeats and self-reflection sample by default, because at temperature 0 every answer would be the same."""
        sampled = (self.reflect or self.repeats > 1) and "temperature" not in settings.given()
        return _SAMPLING_TEMPERATURE if sampled else settings.temperature

    def strategies_for(self, item: Item) -> tuple[str, ...]:
        if item.targets:
            return (Search.OWN_STRATEGY,)
        return (item.strategy,) if item.strategy else self.strategies

    def passes(self, item: Item) -> Iterator[tuple[str, int]]:
        """The times that an item is asked: once for each strategy and repeat number."""
        return ((strategy, repeat) for strategy in self.strategies_for(item) for repeat in range(self.repeats))

    def rows_for(self, dataset: Dataset) -> int:
        return self.repeats * sum(len(self.strategies_for(item)) for item in dataset.items())

    def source(self) -> Source:
        images, bag = (user_path(path) if path else None for path in (self.images, self.bag))
        return Source(user_path(self.dataset), images, bag)

    def open_dataset(
        self, *, seed: int, settings: Settings | None = None, as_taught: AsTaught | None = None
    ) -> AbstractContextManager[Dataset]:
        path, images, bag = self.source()
        chosen = self.model_dump(include={"question", "dimensions", "probes", "tolerance"})
        return open_dataset(
            path, images=images, bag=bag, size=self.sample, seed=seed, settings=settings, as_taught=as_taught, **chosen
        )
