"""Finding a strategy by its name."""

from importlib import import_module

from insightsee_ros.agents.strategies.custom import DECLARATION, load_custom_strategy
from insightsee_ros.agents.strategies.strategy import Strategy
from insightsee_ros.settings.catalog import AGENTS, ANSWERERS


def load_strategy(name: str) -> Strategy:
    """This imports a user's module, so `name` must come from the settings or the command line, never from a message."""
    if name not in ANSWERERS[AGENTS]:
        return load_custom_strategy(name)
    strategy: Strategy = import_module(f"{__package__}.{name}").STRATEGY
    return strategy


def declaration_of(name: str) -> Strategy:
    """The roles and calls of a strategy, without importing a user's module."""
    return load_strategy(name) if name in ANSWERERS[AGENTS] else DECLARATION
