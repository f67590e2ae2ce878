"""Everything that was said and spent for one request."""

from collections.abc import Callable

from insightsee_ros.agents.stance import Stance
from insightsee_ros.core.decision import Role, Step, Turn, Usage
from insightsee_ros.core.frame import Header


class Transcript:
    """It outlives a strategy that fails or is cancelled, so that the Decision shows how far it got."""

    def __init__(self, request_id: str, on_turn: Callable[[Turn], None]) -> None:
        self.request_id = request_id
        self.header = Header()
        self.turns: list[Turn] = []
        self.usage = Usage()
        self._on_turn = on_turn

    @property
    def rounds(self) -> int:
        return self.turns[-1].round if self.turns else 0

    def arguments(self) -> list[Turn]:
        """The reasoners' turns, in an order that does not depend on which opening came first."""
        argued = (turn for turn in self.turns if turn.step in ("propose", "challenge"))
        return sorted(argued, key=lambda turn: (turn.round, turn.agent))

    def add(self, agent: Role, step: Step, text: str, stance: Stance | None = None) -> None:
        challenges = sum(turn.step == "challenge" for turn in self.turns) + (step == "challenge")
        turn = Turn(
            header=self.header,
            request_id=self.request_id,
            index=len(self.turns),
            round=(challenges + 1) // 2,
            agent=agent,
            step=step,
            text=text,
            answer=stance.answer if stance else "",
            confidence=stance.confidence if stance else None,
        )
        self.turns.append(turn)
        self._on_turn(turn)
