"""What every agent does: prompt its model, read the reply, and ask once more when the reply is not plain."""

from dataclasses import dataclass, replace
from typing import Any

from insightsee_ros.agents.open_calls import OpenCalls
from insightsee_ros.agents.probabilities import answer_probabilities
from insightsee_ros.agents.stance import Evidence, Stance
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Exchange, Transcript
from insightsee_ros.answers.failures import says_no_picture, shows_failure
from insightsee_ros.answers.kinds.yes_no import YES_NO
from insightsee_ros.answers.reading import has_another_unit, read
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import ROLES, PromptImage, Role, Step, Unreadable, excerpt
from insightsee_ros.models.chat import Prompt, Reply
from insightsee_ros.models.client.errors import RequestRefused
from insightsee_ros.models.model import Model

YES_OR_NO = Task("", YES_NO, ("yes", "no"))
"""The task with which to read the reply to a yes/no question that we ask ourselves."""
MOST_ORDERS = 4
"""The most orders in which a model is shown the choices, to average out its position bias."""
_SAMPLING_TEMPERATURE = 0.7
_SENTENCE_ENDS = (". ", "\n")
_LONGEST_SENTENCE = 40  # tokens; a longer one is nearly always a list that goes round in circles


@dataclass(frozen=True, kw_only=True)
class Agent:
    """One role in one request. Users' strategies do not see this class, but the narrower ones in `panel.py`."""

    role: Role
    model: Model
    task: Task
    scene: Scene
    images: tuple[PromptImage, ...]
    image_side: int
    templates: Templates
    transcript: Transcript
    temperature: float
    seed: int | None
    open_calls: OpenCalls
    tools: tuple[str, ...]
    """Those that this request may use."""
    looks: tuple[Stance, ...] = ()
    """The reasoners' stances from the picture alone, before any description or argument."""
    evidence: Evidence | None = None

    async def answer(self, step: Step = "answer") -> Stance:
        """Answer in one call, without being asked for a reason, and add that turn to the transcript."""
        stance, reply = await self.ask_for_stance()
        return self.transcript.add(step, reply, stance)

    async def ask_for_stance(
        self, prompt: Prompt | None = None, task: Task | None = None, *, confirm: bool = False
    ) -> tuple[Stance, str]:
        """The stance and the reply that it was read from. The default prompt is the plain question.

        A reply that is not plain gets a second call, which offers "cannot tell". With `confirm`, any answer does.
        """
        prompt, task = prompt or self.prompt("answer", self.model.spec.answer_tokens), task or self.task
        prompt = replace(prompt, logprobs=True)
        reply = await self._complete(prompt)
        reading = first = read(reply.text, task, cut_off=reply.cut_off)
        if not (reading and reading.is_plain) or (confirm and reading.answer):
            if says_no_picture(reply.text, asked=self.task.wording):  # held to a bare form, the model could only guess
                raise self._unreadable(reply, prompt, "says that it got no picture")
            reminder = f"{self.render('again', kind=task.asked_as.name)}\n{self.render('bare')}"
            prompt = replace(_repeated(prompt, reply, reminder), json_schema=_answer_schema(task))
            earlier, reply = reply, await self._complete(prompt)
            reading = read(reply.text, task, cut_off=reply.cut_off)
            if reading and has_another_unit(earlier.text, reading.answer, task):
                raise self._unreadable(earlier, prompt, "gives its number in another unit than the question asks for")
        if not (reading and reading.is_plain):
            raise self._unreadable(reply, prompt)
        reason = reading.reason or (first.reason if first and task.kind.same(first.answer, reading.answer) else "")
        probabilities = answer_probabilities(reading.answer, reply.tokens, task)
        return Stance(self.role, reading.answer, reason, probabilities), reply.text

    async def try_for_stance(self, prompt: Prompt | None = None, task: Task | None = None) -> Stance | None:
        """Make a call that only adds evidence. When its reply is unreadable, the request goes on without it."""
        try:
            return await self.from_one_token(prompt, task) or (await self.ask_for_stance(prompt, task))[0]
        except Unreadable:
            return None
        except RequestRefused:
            if self.images:
                raise
            return None  # a server for vision models may refuse a request that has no picture

    async def from_one_token(self, prompt: Prompt | None, task: Task | None = None) -> Stance | None:
        """The embedded model's first token has the probabilities of all candidates. Further ones only take time."""
        prompt, task = prompt or self.prompt("answer", 1), task or self.task
        if not (self.model.takes_prefill and task.candidates) or self.model.together or self.temperature:
            return None
        prefill = "" if task.in_words else "Answer:"
        reply = await self._complete(replace(prompt, prefill=prefill, max_tokens=1, logprobs=True))
        if (reading := read(reply.text, task)) and (odds := answer_probabilities(reading.answer, reply.tokens, task)):
            return Stance(self.role, reading.answer, "", odds)
        return None

    async def ask_for_prose(self, prompt: Prompt) -> str:
        if not (prose := _prose_of(reply := await self._complete(prompt))):
            prompt = _repeated(prompt, reply, self.render("again", kind=""))
            if not (prose := _prose_of(reply := await self._complete(prompt))):
                raise self._unreadable(reply, prompt)
        return prose

    async def ask_for_sentence(self, template: str, max_tokens: int, *, opening: str = "", **values: Any) -> str:
        """Short prose. The embedded model goes on from `opening`, and is stopped at the end of its first sentence."""
        prompt = self.prompt(template, max_tokens, opening=opening, **values)
        if not self.model.takes_prefill:
            return await self.ask_for_prose(prompt)
        length = min(max_tokens, _LONGEST_SENTENCE)
        sentence = await self.ask_for_prose(replace(prompt, prefill=opening, stop=_SENTENCE_ENDS, max_tokens=length))
        return sentence.rstrip(", ") + "." * (sentence[-1] not in ".!?")

    def rotations(self, most: int) -> list["Agent"]:
        """Copies of this agent that see the choices in evenly rotated orders. The first has the original order."""
        count = len(self.task.candidates)
        orders = min(count, most)
        return [replace(self, task=self.task.rotated(order * count // orders)) for order in range(orders)]

    def for_ballot(self, number: int) -> "Agent":
        """A copy for one independent vote. Once the rotations are used up, only sampling can make another."""
        rotations = len(self.task.candidates) or 1
        voter = replace(self, task=self.task.rotated(number % rotations))
        if self.temperature:
            return voter if self.seed is None else replace(voter, seed=self.seed + 100 * number)
        if number < rotations:
            return voter
        return replace(voter, temperature=_SAMPLING_TEMPERATURE, seed=(self.seed or 0) + 100 * number)

    def can_weigh(self, *stances: Stance) -> bool:
        """Whether probabilities may decide. Above temperature 0 the sampled answer counts, not the most probable."""
        return not self.temperature and all(stance.probabilities for stance in stances)

    def prompt(self, template: str, max_tokens: int, **values: Any) -> Prompt:
        return Prompt(
            system=self.templates.render("system", together=self.model.together),
            images=self.images,
            text=self.render(template, **values),
            max_tokens=max_tokens,
            temperature=self.temperature,
            seed=None if self.seed is None else self.seed + ROLES.index(self.role),
        )

    def render(self, template: str, **values: Any) -> str:
        task = self.task
        common = {
            "question": task.question,
            "kind": task.asked_as.name,
            "candidates": task.in_words or task.candidates,
            "choices": [] if task.in_words else list(task.lettered.items()),
            "context": task.context,
            "role": self.role,
            "together": self.model.together,
        }
        return self.templates.render(template, **common | values)

    def _unreadable(self, reply: Reply, prompt: Prompt, problem: str = "could not be read, twice") -> Unreadable:
        cure = "Check that the model takes pictures, and that kind fits the question; or use a stronger model."
        if reply.only_thinking:
            cure = "It held only reasoning. Check the server's reasoning parser, or turn thinking off in extra_body."
        if reply.cut_off:
            cure = (
                f"The reply was cut off at {prompt.max_tokens} tokens: raise answer_tokens, reason_tokens and "
                "description_tokens, or turn the model's thinking off in extra_body."
            )
        return Unreadable(f"The {self.role}'s reply ({self.model.name}) {problem}: {excerpt(reply.text)} {cure}")

    async def _complete(self, prompt: Prompt) -> Reply:
        self.open_calls.enter()
        self.transcript.exchanges.append(exchange := Exchange(self.role, self.model.name, prompt))
        reply = await self.model.complete(prompt, self.transcript.usage)
        exchange.reply = reply.text
        return reply


def _repeated(prompt: Prompt, reply: Reply, reminder: str) -> Prompt:
    """The prompt for the second try. A reply that was cut off gets twice the length."""
    return replace(
        prompt, text=f"{prompt.text}\n{reminder}", max_tokens=prompt.max_tokens * (2 if reply.cut_off else 1)
    )


def _answer_schema(task: Task) -> dict[str, Any] | None:
    if not (answer := task.asked_as.json_schema(task.in_words or list(task.lettered))):
        return None
    field = {"anyOf": [answer, {"type": "string", "enum": ["cannot tell"]}]}
    return {"type": "object", "properties": {"answer": field}, "required": ["answer"], "additionalProperties": False}


def _prose_of(reply: Reply) -> str:
    """The whole sentences of a reply. The result is empty when the reply is of no use."""
    if shows_failure(reply.text) or not any(map(str.isalnum, reply.text)):
        return ""
    return (reply.text[: reply.text.rfind(". ") + 1] if reply.cut_off else "") or reply.text
