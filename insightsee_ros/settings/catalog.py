"""The catalogue of answerers, and with it the names that the settings `strategy` and `on_doubt` take.

It holds only names, so that the settings can be checked without importing any answerer.
"""

ANSWERERS: dict[str, tuple[str, ...]] = {
    "agents": ("debate", "direct", "vote", "adaptive", "grounded"),
    "taught": ("taught",),
    "locate": (),
}
"""Each folder of `answerers/`, with the strategies that select it. One with none has a type of request of its own."""

BUILT_IN_STRATEGIES = tuple(name for names in ANSWERERS.values() for name in names)
AGENTS, UNSURE, _USERS_OWN = "agents", "unsure", "package.module:function"
STRATEGY_FORMS = (*BUILT_IN_STRATEGIES, _USERS_OWN)
FORMS = {"strategy": STRATEGY_FORMS, "on_doubt": (UNSURE, *ANSWERERS[AGENTS], _USERS_OWN)}


def answerer_of(strategy: str) -> str:
    """The name of the answerer behind a `Decision.strategy`. The agents run a user's own strategy."""
    return next((answerer for answerer, names in ANSWERERS.items() if strategy in (names or [answerer])), AGENTS)


def strategy_name(text: str, forms: tuple[str, ...] = STRATEGY_FORMS) -> str | None:
    """The name in its one spelling, or None for no valid name. Letter case matters only in a user's own strategy."""
    module, _, function = text.strip().partition(":")
    if all(map(str.isidentifier, (*module.split("."), function))):
        return text.strip()
    return name if (name := text.strip().lower()) in forms else None
