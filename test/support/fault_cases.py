"""The seeded requests of a fault run. Clients, server and checker each derive them anew from their number."""

import random
from dataclasses import dataclass

FAULTS = ("429", "500", "hang", "drip", "reset", "html", "nonsense")
_DECK = (*FAULTS, "cancel", "racing cancel", *[""] * 7)  # dealt in full, so that a short run has each


@dataclass(frozen=True, kw_only=True)
class Case:
    number: int
    trouble: str
    question: str
    truth: str
    strategy: str
    as_goal: bool
    timeout: float
    cancel_after: float | None
    fault: str
    first_faulty_call: int
    lasting: bool
    """Whether the calls after that one fail too."""
    delay: float

    @classmethod
    def of(cls, seed, number):
        deal, place = divmod(number, len(_DECK))
        trouble = random.Random(f"{seed} deal {deal}").sample(_DECK, len(_DECK))[place]
        dice = random.Random(f"{seed} case {number}")
        strategy, counts = dice.choice(("direct", "debate")), dice.random() < 0.5
        cancel_after = {"cancel": dice.uniform(0, 0.3), "racing cancel": dice.uniform(0, 0.1)}.get(trouble)
        fault = {"cancel": "hang", "racing cancel": ""}.get(trouble, trouble)
        return cls(
            number=number,
            trouble=trouble,
            question=f"How many bolts are in crate {number}?" if counts else f"Is crate {number} open?",
            truth=str(dice.randrange(2, 1000)) if counts else dice.choice(("yes", "no")),
            strategy=strategy,
            as_goal=cancel_after is not None or dice.random() < 0.5,
            timeout=dice.uniform(0.5, 1.0) if trouble in ("hang", "drip") else 30.0,
            cancel_after=cancel_after,
            fault=fault,
            first_faulty_call=dice.randrange(4) if strategy == "debate" else 0,
            lasting=fault in ("hang", "drip") or dice.random() < 0.5,
            delay=dice.uniform(0.005, 0.05),
        )

    @property
    def is_doomed(self):
        """No call of it gives a stance. A debate's first is only the description."""
        return bool(self.fault) and self.lasting and self.first_faulty_call <= 1
