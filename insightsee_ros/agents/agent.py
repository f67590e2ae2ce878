"""What all agents share: prompting a model, and insisting once on a reply that can be read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, get_args

from insightsee_ros.agents.hedges import shows_failure
from insightsee_ros.agents.odds import odds
from insightsee_ros.agents.reading import CANNOT_TELL, overrules, read
from insightsee_ros.agents.stance import Stance, blended
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Exchange, Transcript
from insightsee_ros.core.decision import Role, Step
from insightsee_ros.core.kind import Kind
from insightsee_ros.core.status import Unreadable
from insightsee_ros.core.task import Task
from insightsee_ros.models.chat import Prompt, Reply, Shown
from insightsee_ros.models.errors import excerpt
from insightsee_ros.models.model import Model

Result = TypeVar("Result")

YES_OR_NO = Task("", Kind.YES_NO, ("yes", "no"))
"""For reading the reply to a question of our own."""
_ARGUING = ("reasoner_a", "reasoner_b", "decider")


@dataclass(frozen=True, kw_only=True)
class Agent:
    role: Role
    model: Model
    task: Task
    images: tuple[Shown, ...]
    templates: Templates
    transcript: Transcript
    temperature: float
    seed: int | None
    impressions: dict[Role, dict[str, float]]
    """What each agent of the panel made of the picture alone."""

    async def answer(self) -> Stance:
        """A stance from one call, with no reason asked for."""
        stance, said = await self.glance()
        self.transcript.add(self.role, "answer", said, stance)
        return stance

    async def glance(self) -> tuple[Stance, str]:
        """The same, off the record, with the reply that it was read from."""
        return await self._stance(self._prompt("answer", self.model.slot.answer_tokens))

    async def _argue(self, step: Step, **values: Any) -> Stance:
        """A reason and the stance that follows from it, with the debate so far in the prompt."""
        slot = self.model.slot
        values["debate"] = [] if step == "propose" else self.transcript.arguments()
        values["findings"] = self.transcript.findings()
        if self.model.together:
            stance, said = await self._stance(self._prompt(step, slot.reason_tokens + slot.answer_tokens, **values))
        else:
            prefill = self._render("opening", **values) if self.model.takes_prefill else ""
            reason = await self._prose(replace(self._prompt(step, slot.reason_tokens, **values), prefill=prefill))
            stance, said = await self._stance_after(reason, values)
        self.transcript.add(self.role, step, stance.reason or said, stance)
        return stance

    async def _stance_after(self, reason: str, values: dict[str, Any]) -> tuple[Stance, str]:
        """A small model follows whatever words come before the question, a wrong description too.

        So what the agent saw before it read any counts as much as what it makes of them. Each agent has the
        choices in an order of its own, so that a liking for one place is not taken for agreement.
        """
        place = _ARGUING.index(self.role) % (len(self.task.candidates) or 1)
        own = replace(self, task=self.task.rotated(place))
        stance, said = await own._stance(own._prompt("stance", self.model.slot.answer_tokens, reason=reason, **values))
        if overrules(reason, stance.answer, self.task):
            return Stance(self.role, CANNOT_TELL, reason), said
        if self.task.candidates and stance.probabilities and not self.temperature:
            if self.role not in self.impressions:
                self.impressions[self.role] = (await own.glance())[0].probabilities
            stance = stance.weighing(blended([stance.probabilities, self.impressions[self.role]]))
        return replace(stance, reason=reason), said

    async def _stance(self, prompt: Prompt, task: Task | None = None) -> tuple[Stance, str]:
        """The stance, and the reply that it was read from."""
        task = task or self.task

        def reader(reply: Reply) -> tuple[Stance, str] | None:
            if (reading := read(reply.text, task, cut_off=reply.cut_off)) is None:
                return None
            return Stance(
                self.role, reading.answer, reading.reason, odds(reading.answer, reply.tokens, task)
            ), reply.text

        return await self._ask(replace(prompt, logprobs=True), reader, task)

    async def _prose(self, prompt: Prompt) -> str:
        def reader(reply: Reply) -> str | None:
            whole_sentences = reply.text[: reply.text.rfind(". ") + 1] if reply.cut_off else ""
            usable = any(map(str.isalnum, reply.text)) and not shows_failure(reply.text)
            return (whole_sentences or reply.text) if usable else None

        return await self._ask(prompt, reader, self.task)

    async def _ask(self, prompt: Prompt, reader: Callable[[Reply], Result | None], task: Task) -> Result:
        reply = await self._complete(prompt)
        if (result := reader(reply)) is not None:
            return result
        reminder = self._render("again", kind=_form(task) if prompt.logprobs else "")
        again = replace(prompt, text=f"{prompt.text}\n{reminder}", max_tokens=prompt.max_tokens * (1 + reply.cut_off))
        reply = await self._complete(again)
        if (result := reader(reply)) is not None:
            return result
        if reply.cut_off:
            cure = (
                f"It was cut off at {again.max_tokens} tokens: raise answer_tokens, reason_tokens and "
                "description_tokens, or turn the model's thinking off in extra_body."
            )
        else:
            cure = "Check that the model takes pictures, and that kind fits the question; or use a stronger model."
        raise Unreadable(
            f"The {self.role}'s reply ({self.model.name}) could not be read, twice: {excerpt(reply.text)} {cure}"
        )

    async def _complete(self, prompt: Prompt) -> Reply:
        exchange = Exchange(self.role, self.model.name, prompt)
        self.transcript.exchanges.append(exchange)
        reply = await self.model.complete(prompt, self.transcript.usage)
        exchange.reply = reply.text
        return reply

    def _prompt(self, template: str, max_tokens: int, **values: Any) -> Prompt:
        return Prompt(
            system=self.templates.render("system", together=self.model.together),
            images=self.images,
            text=self._render(template, **values),
            max_tokens=max_tokens,
            temperature=self.temperature,
            seed=None if self.seed is None else self.seed + get_args(Role).index(self.role),
        )

    def _render(self, template: str, **values: Any) -> str:
        task = self.task
        common = {
            "question": task.question,
            "kind": _form(task),
            "candidates": task.in_words or task.candidates,
            "choices": [] if task.in_words else list(task.lettered.items()),
            "context": task.context,
            "role": self.role,
            "together": self.model.together,
        }
        return self.templates.render(template, **common | values)


def _form(task: Task) -> str:
    return (Kind.YES_NO if task.in_words else task.kind).value
