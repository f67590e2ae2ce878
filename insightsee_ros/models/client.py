"""The one way to a model server: single attempts, every fault a ModelError, no key in any message."""

import ipaddress
import re
from collections.abc import Awaitable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel
from pydantic_core import to_json

from insightsee_ros.models import errors
from insightsee_ros.models.chat import Reply
from insightsee_ros.models.dialect import Dialect
from insightsee_ros.models.errors import ModelError
from insightsee_ros.models.wire import Completion, ModelList, printable

Shape = TypeVar("Shape", bound=BaseModel)

_CONNECT_SECONDS = 5.0  # reads have no limit of their own: the Engine's deadline cancels them
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


class Client:
    def __init__(self, base_url: str, *, key: str = "", key_env: str = "", embedded: bool = False) -> None:
        self.dialect = Dialect()
        self._key, self._key_env, self._embedded = key, key_env, embedded
        self._server = "The embedded model server" if embedded else f"The model server at {base_url}"
        http = httpx2.AsyncClient(
            trust_env=not is_loopback(base_url),  # a proxy variable must not take local frames off the machine
            follow_redirects=False,
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"request": [self._only_our_headers]},
        )
        self._openai = openai.AsyncOpenAI(
            base_url=base_url,
            api_key="set by _only_our_headers",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=http,
        )

    async def chat(self, body: dict[str, Any]) -> Reply:
        # The SDK's own serialiser holds the loop for a millisecond a picture.
        sending = self._openai.post("/chat/completions", content=to_json(body), cast_to=httpx2.Response)
        return (await self._receive(sending, Completion)).reply()

    async def only_model(self) -> str:
        listing = await self._receive(self._openai.get("/models", cast_to=httpx2.Response), ModelList)
        names = [printable(model.id) for model in listing.data]
        if len(names) != 1:
            shown = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
            raise ModelError(f"{self._server} has {len(names)} models ({shown}). Set model to the one to use.")
        return names[0]

    async def close(self) -> None:
        await self._openai.close()

    async def _only_our_headers(self, request: httpx2.Request) -> None:
        """The SDK adds credentials from OPENAI_* variables, which may be meant for another host."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    async def _receive(self, sending: Awaitable[httpx2.Response], shape: type[Shape]) -> Shape:
        try:
            response = await sending
        except openai.APIStatusError as error:
            code, headers, body = error.status_code, error.response.headers, self._shown(error.response)
            raise errors.from_status(code, headers, body, server=self._server, key_env=self._key_env) from None
        except openai.APIConnectionError as error:
            cause = str(error.__cause__ or "") or type(error.__cause__).__name__
            cure = "The next request restarts it." if self._embedded else "Start it, or correct base_url."
            message = f"{self._server} cannot be reached ({cause}). {cure}"
            raise ModelError(message, passing=not self._embedded) from None
        try:
            return shape.model_validate(response.json())
        except (ValueError, RecursionError):
            body = self._shown(response)
            if wrapped := re.search(r'"code":\s*([45][0-9][0-9])\b', body):  # gateways send their errors as a 200
                code, headers = int(wrapped[1]), response.headers
                raise errors.from_status(code, headers, body, server=self._server, key_env=self._key_env) from None
            said = errors.excerpt(body)
            message = f"{self._server} sent no API reply, but {said} Check base_url, which usually ends in /v1."
            raise ModelError(message, passing=True) from None

    def _shown(self, response: httpx2.Response) -> str:
        return response.text.replace(self._key, "<key>") if self._key else response.text
