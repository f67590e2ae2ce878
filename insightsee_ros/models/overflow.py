"""Noticing that Ollama has dropped the pictures.

It makes a message of each part of ours and, when its context is full, drops the oldest without a word. The one trace
is the token count, which is then that of the same request without pictures.
"""

from typing import Any

from insightsee_ros.models.wire import Completion

_DEFAULT_CONTEXT = 4096
_TOKENS_A_PICTURE = 768  # what Ollama sets aside for one
_FEWEST_BYTES_A_TOKEN = 2


def control_request(body: dict[str, Any], completion: Completion) -> dict[str, Any] | None:
    """The request without pictures, if it may have overflowed and its text alone could explain the count."""
    if completion.system_fingerprint != "fp_ollama" or not completion.usage:
        return None
    pictures, size, messages = 0, 0, []
    for message in body["messages"]:
        if isinstance(content := message["content"], list):
            pictures += sum("image_url" in part for part in content)
            content = content[-1]["text"]
        size += len(content.encode())
        messages.append(message | {"content": content})
    counted = completion.usage.prompt_tokens
    if (
        pictures
        and counted + pictures * _TOKENS_A_PICTURE > _DEFAULT_CONTEXT
        and counted < size / _FEWEST_BYTES_A_TOKEN
    ):
        return body | {"messages": messages, "max_tokens": 1}
    return None
