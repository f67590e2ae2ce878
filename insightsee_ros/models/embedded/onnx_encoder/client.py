"""The client of an embedded SmolVLM: it replaces each picture of a request with that picture's embeddings."""

import asyncio
import base64
import hashlib
import io
from itertools import groupby
from typing import Any

import numpy as np
from cachetools import LRUCache
from PIL import Image

from insightsee_ros.models.chat import Reply
from insightsee_ros.models.client.client import Client
from insightsee_ros.models.client.errors import ModelError
from insightsee_ros.models.embedded.onnx_encoder.carrier import carrier_url
from insightsee_ros.networks.runtime import run_on_a_thread

Part = dict[str, Any]
"""One element of a message's content: a text or a picture."""

_SIDE = 512
_CACHED_PICTURES = 64  # a quarter of a megabyte each
_BEFORE, _AFTER = "<fake_token_around_image><global-img>", "<fake_token_around_image>"  # the publisher's format


class EncodingClient(Client):
    def __init__(self, base_url: str, *, key: str, network: Any) -> None:
        """`network` is the encoder's InferenceSession."""
        super().__init__(base_url, key=key, embedded=True)
        self._network, self._encoding = network, asyncio.Lock()
        self._encoded: LRUCache[bytes, list[Part]] = LRUCache(_CACHED_PICTURES)

    async def chat(self, body: dict[str, Any], *, is_auto: bool = False) -> Reply:
        messages = [
            message | {"content": await self._with_embeddings(content)}
            if isinstance(content := message["content"], list)
            else message
            for message in body["messages"]
        ]
        return await super().chat(body | {"messages": messages}, is_auto=is_auto)

    async def _with_embeddings(self, content: list[Part]) -> list[Part]:
        parts: list[Part] = []
        for part in content:
            parts += await self._parts_for(part["image_url"]["url"]) if "image_url" in part else [part]
        joined: list[Part] = []  # llama.cpp would put a line break between two texts
        for is_text, group in groupby(parts, key=lambda part: "text" in part):
            run = list(group)
            joined += [_text("".join(part["text"] for part in run))] if is_text else run
        return joined

    async def _parts_for(self, url: str) -> list[Part]:
        """A picture is encoded once for all calls. Cancelling the call stops the network."""
        key = hashlib.sha256(url.encode()).digest()
        async with self._encoding:
            if key not in self._encoded:
                try:
                    self._encoded[key] = await run_on_a_thread(self._encode, url)
                except Exception as error:  # ONNX Runtime's errors have no common base class
                    raise ModelError(f"The picture encoder failed ({error}). Check the free memory.") from error
            return self._encoded[key]

    def _encode(self, url: str, options: Any) -> list[Part]:
        picture = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")
        pixels = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
        [embeddings] = self._network.run(None, {"pixels": pixels[None]}, options)
        return [_text(_BEFORE), {"type": "image_url", "image_url": {"url": carrier_url(embeddings)}}, _text(_AFTER)]


def _text(text: str) -> Part:
    return {"type": "text", "text": text}
