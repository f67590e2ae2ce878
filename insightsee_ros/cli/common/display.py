"""Terminal output: the turns of a debate, its Decision, and the findings of `insightsee doctor`."""

from dataclasses import astuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from insightsee_ros.core import Decision, Roi, Status, Turn, printable
from insightsee_ros.core.finding import Finding
from insightsee_ros.core.locating import LocateDecision

_COLOURS = {"describer": "cyan", "reasoner_a": "magenta", "reasoner_b": "yellow", "decider": "green"}
_GRADES = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}
_LABEL_WIDTH = 12


class Display:
    """Prints labelled lines. Text from users and models is wrapped in `Text`, so that rich never reads it as markup."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr)

    def line(self, label: str, text: str | Text, *, style: str = "") -> None:
        row = Table.grid()
        row.add_column(width=_LABEL_WIDTH, style=f"bold {style}")
        row.add_column(overflow="fold")
        row.add_row(Text(label), Text.assemble(text))
        self._console.print(row)

    def turn(self, turn: Turn) -> None:
        text = Text(f"(round {turn.round}) " if turn.step == "challenge" else "") + Text(turn.text)
        if turn.step not in ("describe", "read", "referee", "locate", "crop"):
            text.append(f"\n-> {turn.answer or 'cannot tell'}{_confidence(turn.confidence)}", style="bold")
        self.line(turn.agent, text, style=_COLOURS.get(turn.agent, "blue"))

    def decision(self, decision: Decision) -> None:
        self._console.print()
        if decision.status is Status.ANSWERED:
            self.line("answer", Text(decision.answer + _confidence(decision.confidence), style="bold"))
        else:
            self.line("no answer", str(decision.status), style="red")
            if decision.best_guess:
                self.line("best guess", decision.best_guess + _confidence(decision.confidence))
        for region in (region for turn in decision.turns if turn.step == "classify" for region in turn.regions):
            self.line(region.label, f"at {_box(region.roi)}")
        if decision.rationale:
            self.line("because", decision.rationale)
        self._usage(decision)

    def objects(self, decision: LocateDecision) -> None:
        for found in decision.objects:
            score = "" if found.confidence is None else f" (score {found.confidence:.2f})"
            self.line("found", Text.assemble((found.label, "bold"), f"{score} at {_box(found.roi)}"), style="green")
        if decision.status is not Status.ANSWERED:
            self.line("no answer", str(decision.status), style="red")
        elif not decision.objects:
            self.line("found", "nothing", style="yellow")
        self._usage(decision)

    def _usage(self, decision: Decision) -> None:
        if (usage := decision.usage).calls:
            facts = [decision.strategy, decision.model, f"{usage.calls} call{'s' * (usage.calls > 1)}"]
            facts += [f"{usage.seconds:.1f} s"] + ([] if usage.cost is None else [f"cost {usage.cost:.5f}"])
            self.line("by", ", ".join(facts))
        elif decision.turns:
            self.line("by", f"{decision.strategy}, {decision.model or 'no model'}, {1000 * usage.seconds:.0f} ms")

    def finding(self, finding: Finding) -> None:
        text = Text.assemble((printable(finding.check), "bold"), ": ", printable(finding.message))
        self.line(finding.grade, text, style=_GRADES[finding.grade])


def _box(roi: Roi) -> str:
    return "x {}, y {}, width {}, height {}".format(*astuple(roi))


def _confidence(value: float | None) -> str:
    return "" if value is None else f" (confidence {value:.2f})"
