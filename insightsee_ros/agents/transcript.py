"""Everything that was said and spent for one request."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from insightsee_ros.agents.stance import Stance
from insightsee_ros.core import Header, Region, Role, Step, Turn, Usage
from insightsee_ros.core.decision import Speaker
from insightsee_ros.models.chat import Prompt


@dataclass
class Exchange:
    """One model call as it was sent, and its reply."""

    agent: Role
    model: str
    prompt: Prompt
    reply: str | None = None


class Transcript:
    """The transcript outlives a strategy that fails or is cancelled, so the Decision shows how far the agents got."""

    def __init__(self, request_id: str, on_turn: Callable[[Turn], None]) -> None:
        self.request_id = request_id
        self.turns: list[Turn] = []
        self.exchanges: list[Exchange] = []
        self.usage = Usage()
        self._on_turn = on_turn
        self.begin(Header())

    def begin(self, header: Header) -> None:
        """Begin an attempt. The turns of attempts that failed or were preempted are kept, but they do not count."""
        self.header = header
        self.current_turns: list[Turn] = []
        self.stances: list[Stance] = []
        """The latest stance of each agent, or every ballot of a vote."""

    @property
    def rounds(self) -> int:
        return max((turn.round for turn in self.current_turns), default=0)

    def arguments(self) -> list[Turn]:
        """The reasoners' turns, in an order that does not depend on which opening came first."""
        argued = (turn for turn in self.current_turns if turn.step in ("propose", "challenge"))
        return sorted(argued, key=lambda turn: (turn.round, turn.agent))

    def findings(self) -> list[Turn]:
        """The turns in which an answer was checked before any argument."""
        return sorted((t for t in self.current_turns if t.step in ("test", "recheck")), key=lambda turn: turn.agent)

    def add(self, step: Step, text: str, stance: Stance) -> Stance:
        """Add the turn in which an agent took this stance, and return the stance."""
        self.stances = [old for old in self.stances if step == "answer" or old.author != stance.author] + [stance]
        self.add_turn(stance.author, step, text, answer=stance.answer, confidence=stance.confidence)
        return stance

    def add_detections(self, regions: Sequence[Region]) -> None:
        counts = Counter(region.label for region in regions)
        found = ", ".join(f"{label} ({count})" for label, count in counts.items()) or "nothing"
        self.add_turn("detector", "locate", f"Found {found}.", regions=tuple(regions))

    def add_turn(self, agent: Speaker, step: Step, text: str, **more: Any) -> None:
        """Add a turn that is no stance, and so is never the leading answer at the deadline."""
        challenges = sum(turn.step == "challenge" for turn in self.current_turns) + (step == "challenge")
        turn = Turn(
            header=self.header,
            request_id=self.request_id,
            index=len(self.turns),
            round=(challenges + 1) // 2,
            agent=agent,
            step=step,
            text=text,
            **more,
        )
        self.turns.append(turn)
        self.current_turns.append(turn)
        self._on_turn(turn)
