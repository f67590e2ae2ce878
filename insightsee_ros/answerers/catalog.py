"""Finding the answerers that `settings/catalog.py` lists, and what given settings need of them."""

from collections.abc import Iterator
from importlib import import_module

from insightsee_ros.answerers.base import Answerer, Needs
from insightsee_ros.core.locating import Search
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.settings.catalog import ANSWERERS, UNSURE, answerer_of
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.uses import uses_of


def answerer_type(strategy: str) -> type[Answerer]:
    return _type_in(answerer_of(strategy))


class Answerers:
    """One answerer of each type, for these settings. Creating them reads no file and loads nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.by_name = {name: _type_in(name)(settings) for name in ANSWERERS}

    def __iter__(self) -> Iterator[Answerer]:
        return iter(self.by_name.values())

    def of(self, strategy: str) -> Answerer:
        return self.by_name[answerer_of(strategy)]

    def chain(self, strategy: str, settings: Settings) -> list[tuple[Answerer, Settings]]:
        """The answerers that a request can reach, in order, each with the settings that it gets."""
        links = [(self.of(strategy), settings)]
        if self.of(strategy).passes_on_doubt and settings.on_doubt != UNSURE:
            links.append((self.of(settings.on_doubt), settings.model_copy(update={"strategy": settings.on_doubt})))
        return links

    def in_use(self, *, watches: bool = True) -> list[tuple[Answerer, Settings]]:
        """What the settings say will be asked. Leave out the `watches` where no node runs them.

        A `strategy` that was left at its default does not count when the settings declare their questions, so a robot
        with only taught questions loads no language model.
        """
        settings = self._settings
        own, *declared = uses_of(settings, watches=watches)
        has_a_purpose = declared or any(answerer.replaces_the_default() for answerer in self)
        uses = declared if has_a_purpose and "strategy" not in settings.model_fields_set else [own, *declared]
        reached = [link for use in uses for link in self.chain(use.settings.strategy, use.settings)]
        return reached + [(answerer, settings) for answerer in self if answerer.is_configured()]

    def needed_at_start(self, *, watches: bool = True) -> Needs:
        needs = [answerer.needs(settings) for answerer, settings in self.in_use(watches=watches)]
        if self._settings.memory:  # it ranks its frames, and has the best ones checked as `~/locate` would
            needs += [Needs(networks=(SIGLIP,)), self.of(Search.OWN_STRATEGY).needs(self._settings)]
        return combined(needs)


def combined(needs: list[Needs]) -> Needs:
    roles = dict.fromkeys(role for own in needs for role in own.roles)
    return Needs(tuple(roles), tuple(dict.fromkeys(network for own in needs for network in own.networks)))


def _type_in(folder: str) -> type[Answerer]:
    found: type[Answerer] = import_module(f"{__package__}.{folder}.answerer").ANSWERER
    return found
