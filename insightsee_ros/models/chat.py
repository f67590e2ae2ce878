"""The prompt and the reply of one model call, as plain data."""

from dataclasses import dataclass
from typing import Any

from insightsee_ros.core import PromptImage

_TOKENS_PER_PICTURE, _CHARACTERS_PER_TOKEN = 1000, 4


@dataclass(frozen=True)
class TokenCount:
    prompt: int
    completion: int
    cached: int


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """`system` and `images` are the same for every call of a question, so a server can cache them."""

    system: str = ""
    images: tuple[PromptImage, ...] = ()
    text: str
    prefill: str = ""
    """Words that the reply must begin with."""
    stop: tuple[str, ...] = ()
    """The reply ends before the first of these texts. Only the embedded server is sent any."""
    max_tokens: int
    temperature: float = 0.0
    seed: int | None = None
    logprobs: bool = False
    json_schema: dict[str, Any] | None = None
    """The reply should be a JSON object of this schema. It is left out where the server or model cannot use it."""

    def estimated_count(self) -> TokenCount:
        text_tokens = len(self.system + self.text) // _CHARACTERS_PER_TOKEN
        return TokenCount(text_tokens + _TOKENS_PER_PICTURE * len(self.images), self.max_tokens, 0)


@dataclass(frozen=True)
class Token:
    text: str
    probability: float
    alternatives: tuple[tuple[str, float], ...] = ()
    """The most probable tokens at this position (`top_logprobs`), with their probabilities."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False
    """Whether the reply was truncated at `max_tokens`."""
    tokens: tuple[Token, ...] = ()
    """The tokens of `text`, without those of the thinking. Empty when the server gave no logprobs."""
    count: TokenCount | None = None
    only_thinking: bool = False
    """Whether `text` is empty because all that the model wrote was thinking."""
    model: str = ""
    """The name that the server gives to the model that replied, if it gives one."""
