"""The JSON of the chat completions API: the request that we send, and the fields of the response that we use."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from insightsee_ros.core import MAX_REPLY_CHARACTERS, excerpt, printable
from insightsee_ros.models.chat import Prompt, Reply, Token, TokenCount
from insightsee_ros.models.client.errors import CONTEXT_FULL, FILTERED, ModelError
from insightsee_ros.models.client.thinking import Content, answer_tokens

_TOP_LOGPROBS = 10
_SCHEMA_NAME = "insightsee_answer"
_MIN_TOKENS_FOR_JSON = 16  # a shorter reply has room for a bare answer, but not for a JSON object around it
# The fields with which users hold a reply to a form of their own, on OpenAI, llama.cpp, vLLM and SGLang.
_CONSTRAINT = re.compile(r"response_format|grammar|json_schema|structured_outputs|guided_(?!decoding)\w+|regex|ebnf")
# The finish reasons, in lower case and without punctuation.
_NORMAL_END = re.compile(
    r"|none|null|normal|stop(?:ped|sequence|word|token)?|eo[gst](?:token)?|end(?:of)?(?:turn|text|sequence)?"
    r"|completed?|finish(?:ed)?|done|success"
)
_LENGTH_LIMIT = re.compile(r"(?:model|max)?length(?:limit)?|max(?:output|new|completion)?tokens?|(?:token)?limit")
_BLOCKED = re.compile(r"filter|sensitive|safety|recitation|refusal|prohibited|blocklist|guardrail")


def request_body(model: str, prompt: Prompt, extra_body: dict[str, Any] | None = None) -> dict[str, Any]:
    extra_body = extra_body or {}
    pictures: list[dict[str, Any]] = []
    for image in prompt.images:
        if image.caption:
            pictures.append({"type": "text", "text": image.caption})
        pictures.append({"type": "image_url", "image_url": {"url": image.data_url}})
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": prompt.system},
        {"role": "user", "content": [*pictures, {"type": "text", "text": prompt.text}]},
        {"role": "assistant", "content": prompt.prefill},
    ]
    body = {
        "model": model,
        "messages": [message for message in messages if message["content"]],
        "max_tokens": prompt.max_tokens,
        "temperature": prompt.temperature,
    }
    if prompt.seed is not None:
        body["seed"] = prompt.seed
    if prompt.stop:
        body["stop"] = list(prompt.stop)
    if prompt.logprobs:
        body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
    if (
        prompt.json_schema
        and prompt.max_tokens >= _MIN_TOKENS_FOR_JSON
        and not any(map(_CONSTRAINT.fullmatch, extra_body))
    ):
        schema = {"name": _SCHEMA_NAME, "strict": True, "schema": prompt.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body |= extra_body
    if "max_completion_tokens" in body:
        del body["max_tokens"]
    return body


def has_our_schema(body: dict[str, Any]) -> bool:
    """Whether the body has a `response_format` that does not come from the user's extra_body."""
    match body:
        case {"response_format": {"json_schema": {"name": name}}}:
            return bool(name == _SCHEMA_NAME)
    return False


def _none_if_malformed(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    try:
        return check(value)
    except ValidationError:
        return None


_Lenient = WrapValidator(_none_if_malformed)  # for fields that are not needed for an answer
_Count = Annotated[int, Field(ge=0, lt=2**32)]
_CACHED_TOKENS = AliasPath("prompt_tokens_details", "cached_tokens")
_REASONING_TOKENS = AliasPath("completion_tokens_details", "reasoning_tokens")


class _Logprob(BaseModel):
    token: str
    logprob: float = Field(le=0.01)
    top_logprobs: list["_Logprob"] | None = None

    @property
    def probability(self) -> float:
        return min(1.0, math.exp(self.logprob))

    def as_token(self) -> Token:
        alternatives = tuple((other.token, other.probability) for other in self.top_logprobs or ())
        return Token(self.token, self.probability, alternatives)


class _Part(BaseModel):
    type: str | None = None
    text: Annotated[str | None, _Lenient] = None
    thought: Any = None

    @property
    def is_thinking(self) -> bool:
        return bool(self.thought or re.search("think|thought|reason", self.type or ""))


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None
    thinking: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if not part.is_thinking)
        return self.content or ""

    @property
    def has_thinking(self) -> bool:
        """Whether the server has put thinking somewhere else than in the text."""
        in_a_part = isinstance(self.content, list) and any(part.is_thinking for part in self.content)
        return in_a_part or any((self.reasoning, self.reasoning_content, self.reasoning_details, self.thinking))


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    error: Any = None
    tokens: Annotated[list[_Logprob] | None, _Lenient, Field(validation_alias=AliasPath("logprobs", "content"))] = None


class _Usage(BaseModel):
    prompt_tokens: _Count
    completion_tokens: _Count
    total_tokens: Annotated[_Count | None, _Lenient] = None
    cached: Annotated[_Count | None, _Lenient, Field(validation_alias=_CACHED_TOKENS)] = None
    reasoning: Annotated[_Count | None, _Lenient, Field(validation_alias=_REASONING_TOKENS)] = None

    def count(self) -> TokenCount:
        """OpenAI counts thinking in `completion_tokens`. Gemini bills it too, but counts it only in `total_tokens`."""
        generated = self.completion_tokens
        if (self.reasoning or 0) > generated:
            generated += self.reasoning or 0
        generated = max(generated, (self.total_tokens or 0) - self.prompt_tokens)
        return TokenCount(self.prompt_tokens, generated, min(self.cached or 0, self.prompt_tokens))


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1, max_length=128)
    id: Annotated[str | None, _Lenient] = None
    model: Annotated[str | None, _Lenient] = None
    system_fingerprint: Annotated[str | None, _Lenient] = None
    usage: Annotated[_Usage | None, _Lenient] = None

    @property
    def software(self) -> Literal["ollama", "llama.cpp", "transformers"] | None:
        """Guess the server's software from the fields of its response."""
        if self.system_fingerprint == "fp_ollama":
            return "ollama"
        if self.system_fingerprint:
            return "llama.cpp" if re.fullmatch(r"b\d+-\w+", self.system_fingerprint) else None
        # transformers gives a bare UUID as id (a proxy may replace it), and name@revision as model (unless a folder).
        return "transformers" if re.fullmatch(r"[0-9a-f-]{36}", self.id or "") or "@" in (self.model or "") else None

    def reply(self, redacted: Callable[[str], str]) -> Reply:
        choice = self.choices[0]
        if choice.error:
            cause = excerpt(redacted(str(choice.error)))
            raise ModelError(f"The server broke the reply off, with the error {cause} Check its log.", transient=True)
        if choice.message.refusal:
            raise ModelError(f"The model refused: {excerpt(redacted(str(choice.message.refusal)))} {FILTERED}")
        cut_off = _is_cut_off(redacted(choice.finish_reason or ""))
        content = Content(choice.message.text, cut_off=cut_off)
        text, has_thinking = content.answer, content.has_thinking or choice.message.has_thinking
        if len(text) > MAX_REPLY_CHARACTERS:
            cure = "Lower the reply lengths, and check that the server honours them."
            raise ModelError(
                f"The reply has {len(text):,} characters, and the limit is {MAX_REPLY_CHARACTERS:,}. {cure}"
            )
        tokens = [entry.as_token() for entry in choice.tokens or ()]
        return Reply(
            text=redacted(text),
            cut_off=cut_off,
            tokens=answer_tokens(tokens, text, has_thinking=has_thinking, cut_off=cut_off),
            count=self.usage.count() if self.usage else None,
            only_thinking=has_thinking and not text,
            model=redacted(printable(self.model or ""))[:300],
        )


def _is_cut_off(finish_reason: str) -> bool:
    """Raises ModelError unless the reply ended normally or at the length limit. A broken "14" would be read as 1."""
    reason = re.sub(r"[\W_]", "", finish_reason.lower()).removeprefix("finishreason")
    if _NORMAL_END.fullmatch(reason):
        return False
    if _LENGTH_LIMIT.fullmatch(reason):
        return True
    summary = f"The server broke the reply off, with the finish reason {excerpt(finish_reason, length=80)}"
    if _BLOCKED.search(reason):
        raise ModelError(f"{summary} {FILTERED}")
    if re.search("context(?:window|length|size)", reason):
        raise ModelError(f"{summary} {CONTEXT_FULL}")
    raise ModelError(f"{summary} Check the server's log.", transient=True)


class _Listed(BaseModel):
    id: str


class ModelList(BaseModel):
    data: list[_Listed]


class OllamaModel(BaseModel):
    """The reply of Ollama's /api/show."""

    capabilities: list[str] = Field(min_length=1)
