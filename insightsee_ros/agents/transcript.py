"""Everything that was said and spent for one request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from insightsee_ros.agents.stance import Stance
from insightsee_ros.core.decision import Region, Role, Step, Turn, Usage
from insightsee_ros.core.frame import Header
from insightsee_ros.models.chat import Prompt


@dataclass
class Exchange:
    """One call, as it was sent."""

    agent: Role
    model: str
    prompt: Prompt
    reply: str | None = None


class Transcript:
    """It outlives a strategy that fails or is cancelled, so that the Decision shows how far it got."""

    def __init__(self, request_id: str, on_turn: Callable[[Turn], None]) -> None:
        self.request_id = request_id
        self.turns: list[Turn] = []
        self.exchanges: list[Exchange] = []
        self.usage = Usage()
        self._on_turn = on_turn
        self.begin(Header())

    def begin(self, header: Header) -> None:
        """An attempt on one frame. Those before it, which failed or gave way, stay on record but do not count."""
        self.header = header
        self.counting: list[Turn] = []
        self.standing: list[Stance] = []
        """What the reasoners hold now: each one's latest stance, or every ballot of a vote."""

    @property
    def rounds(self) -> int:
        return self.counting[-1].round if self.counting else 0

    def arguments(self) -> list[Turn]:
        """The reasoners' turns, in an order that does not depend on which opening came first."""
        argued = (turn for turn in self.counting if turn.step in ("propose", "challenge"))
        return sorted(argued, key=lambda turn: (turn.round, turn.agent))

    def findings(self) -> list[Turn]:
        """What was checked before any argument."""
        return sorted((turn for turn in self.counting if turn.step in ("test", "recheck")), key=lambda turn: turn.agent)

    def add(
        self, agent: Role, step: Step, text: str, stance: Stance | None = None, regions: Sequence[Region] = ()
    ) -> None:
        challenges = sum(turn.step == "challenge" for turn in self.counting) + (step == "challenge")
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
            regions=tuple(regions),
        )
        if stance:
            self.standing = [old for old in self.standing if step == "answer" or old.author != agent] + [stance]
        self.turns.append(turn)
        self.counting.append(turn)
        self._on_turn(turn)
