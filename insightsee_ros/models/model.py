"""A model that is ready to be asked."""

import json
import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

from insightsee_ros.core.decision import Usage
from insightsee_ros.core.slot import Slot
from insightsee_ros.models.chat import Prompt, Reply, TokenCount
from insightsee_ros.models.client import Client
from insightsee_ros.models.dialect import blamed_field, without
from insightsee_ros.models.errors import RequestRefused
from insightsee_ros.models.retry import with_retries
from insightsee_ros.models.wire import request_body

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    name: str
    slot: Slot
    client: Client
    retries: int

    @property
    def _is_smolvlm(self) -> bool:
        return "smolvlm" in self.name.lower()

    @property
    def together(self) -> bool:
        """Whether it can give a reason and a stance in one reply."""
        return self.slot.reply_style == "together" or (self.slot.reply_style == "auto" and not self._is_smolvlm)

    @property
    def takes_prefill(self) -> bool:
        """Servers differ too much in how they continue a reply to try it on any but our own."""
        return self._is_smolvlm and not self.slot.base_url

    @property
    def image_side(self) -> int:
        """SmolVLM sees 512 px tiles, and each further one costs seconds."""
        return 512 if self._is_smolvlm else 1024

    async def complete(self, prompt: Prompt, usage: Usage) -> Reply:
        """Adds every attempt to `usage`, whether or not it succeeds."""
        body = request_body(self.name, prompt) | json.loads(self.slot.extra_body or "{}")
        if "max_completion_tokens" in body:
            del body["max_tokens"]
        reply = await with_retries(partial(self._attempt, body, usage), retries=self.retries)
        logger.debug("%s replied %r", self.name, reply.text, extra={"token_count": reply.count})
        self._charge(reply.count, usage)
        return reply

    async def _attempt(self, body: dict[str, Any], usage: Usage) -> Reply:
        body = self.client.dialect.adapt(body)
        usage.calls += 1
        try:
            return await self.client.chat(body)
        except RequestRefused as refusal:
            if not (field := blamed_field(body, refusal.complaint)):
                raise
        reply = await self._attempt(without(body, field), usage)
        self.client.dialect.learn(self.name, field)
        return reply

    def _charge(self, count: TokenCount | None, usage: Usage) -> None:
        if count:
            usage.prompt_tokens += count.prompt
            usage.completion_tokens += count.completion
            usage.cached_tokens += count.cached
        fresh, output = self.slot.input_price, self.slot.output_price
        if count is None or usage.cost is None or fresh is None or output is None:
            usage.cost = None
            return
        cached = fresh if self.slot.cached_price is None else self.slot.cached_price
        usage.cost += ((count.prompt - count.cached) * fresh + count.cached * cached + count.completion * output) / 1e6
