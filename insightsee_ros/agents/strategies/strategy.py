"""What a strategy declares about itself, so that no other code needs to know any strategy by name."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from insightsee_ros.agents.agent import MOST_ORDERS
from insightsee_ros.agents.panel import Panel
from insightsee_ros.agents.stance import Verdict
from insightsee_ros.answers.task import Task
from insightsee_ros.core import ROLES, Role
from insightsee_ros.models.model import ModelInfo
from insightsee_ros.networks.network import Network
from insightsee_ros.settings.settings import Settings

TO_ANSWER = ("system", "answer", "again", "bare")
"""The templates of a plain answer."""
_TO_DESCRIBE = ("describe", "describe_global", "describe_detail")
_TO_ARGUE = ("propose", "challenge", "decide", "opening", "unexplained", "stance", "referee")
TO_DEBATE = (*TO_ANSWER, *_TO_DESCRIBE, *_TO_ARGUE)
FOR_TOOLS = ("test", "writing", "presence", "meaning", "close_up")
"""The templates of the tools and of the bias checks."""


class Workload(NamedTuple):
    """One question for which `eval --dry-run` wants the calls. In the `worst_case`, the agents never agree."""

    task: Task
    settings: Settings
    models: Mapping[Role, ModelInfo]
    worst_case: bool

    @property
    def is_separate(self) -> bool:
        return not (self.models["reasoner_a"].together or self.models["reasoner_b"].together)

    def checks(self) -> list["Calls"]:
        """The reasoners' quick answers, and in the worst case the bias checks."""
        choices = len(self.task.lettered) or 1
        picks = 2 * min(choices, MOST_ORDERS) if self.worst_case else 1
        return [self.short_calls("reasoner_a", picks), self.short_calls("reasoner_b", choices)]

    def short_calls(self, role: Role, count: float) -> "Calls":
        return Calls(role, count, self.models[role].spec.answer_tokens)


class Calls(NamedTuple):
    role: Role
    number: float
    reply_tokens: float


def debate_calls(work: Workload) -> list[Calls]:
    calls = []
    for role, model in work.models.items():
        turns = 1 + work.worst_case * work.settings.max_rounds * role.startswith("reasoner")
        spec, parts = model.spec, 1 if model.together else 2
        length = 2 * spec.description_tokens if role == "describer" else spec.reason_tokens + spec.answer_tokens
        calls.append(Calls(role, turns * parts, length / parts))
    return calls


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """The answers depend on `templates`, `roles`, `settings`, `tools` and `revision`: its identity."""

    run: Callable[[Panel, Settings], Awaitable[Verdict]]
    calls: Callable[[Workload], list[Calls]]
    templates: tuple[str, ...]
    """Those that it renders. The ones that they include need not be listed."""
    roles: tuple[Role, ...] = ROLES
    settings: tuple[str, ...] = ()
    networks: tuple[Network[Any], ...] = ()
    """Those that it cannot do without."""
    tools: Callable[[Settings], tuple[str, ...]] = lambda settings: ()
    """The tools that it uses, as far as this machine has them."""
    revision: str = ""
    """Change this when the algorithm changes, so that calibrations of the old algorithm are refused."""
    can_be_cut_short: bool = True
    """Whether the agents' leading stance may stand in for the verdict at the deadline."""
