"""The models that a set of slots needs, each connected once and started only when asked for."""

import os

import httpx2

from insightsee_ros.core.settings import Settings
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.status import SettingsError
from insightsee_ros.models.budget import Budget
from insightsee_ros.models.client import Client
from insightsee_ros.models.embedded.catalog import check_name
from insightsee_ros.models.embedded.server import EmbeddedServer
from insightsee_ros.models.model import Model
from insightsee_ros.models.retry import with_retries


class Roster:
    def __init__(self, settings: Settings) -> None:
        self.budget = Budget(settings)
        self._retries = settings.max_retries
        self._embedded: dict[str, EmbeddedServer] = {}
        self._clients: dict[tuple[str, str], Client] = {}
        self._only_models: dict[str, str] = {}
        self._threads = settings.embedded_threads

    def add(self, slot: Slot) -> None:
        """Raises SettingsError for a missing key or an unknown embedded model, and starts nothing."""
        if not slot.base_url and slot.model not in self._embedded:
            check_name(slot.model)
            self._embedded[slot.model] = EmbeddedServer(slot.model, threads=self._threads)
        elif slot.base_url and (address := (slot.base_url, slot.api_key_env)) not in self._clients:
            self._clients[address] = _client(slot)

    async def model(self, slot: Slot) -> Model:
        self.add(slot)
        if not slot.base_url:
            name, client = await self._embedded[slot.model].ready()
            return Model(name, slot, client, self._retries, self.budget)
        client = self._clients[slot.base_url, slot.api_key_env]
        if slot.model != "auto":
            return Model(slot.model, slot, client, self._retries, self.budget)
        if slot.base_url not in self._only_models:
            self._only_models[slot.base_url] = await with_retries(client.only_model, retries=self._retries)
        return Model(self._only_models[slot.base_url], slot, client, self._retries, self.budget)

    async def close(self) -> None:
        for server in self._embedded.values():
            await server.close()
        for client in self._clients.values():
            await client.close()


def _client(slot: Slot) -> Client:
    key = _key(slot)
    try:
        return Client(slot.base_url, key=key, key_env=slot.api_key_env)
    except httpx2.InvalidURL as error:
        raise SettingsError(f"base_url is {slot.base_url}, which is no address ({error}). Correct it.") from None
    except (ImportError, ValueError, OSError) as error:  # its text may quote a proxy's password
        raise SettingsError(
            f"No connection to {slot.base_url} can be set up ({type(error).__name__}). Check SSL_CERT_FILE, "
            "HTTPS_PROXY and ALL_PROXY; a socks5:// proxy needs `pip install socksio`."
        ) from None


def _key(slot: Slot) -> str:
    if not slot.api_key_env:
        return ""
    key = os.environ.get(slot.api_key_env, "").strip()
    if not key:
        name = slot.api_key_env if slot.api_key_env.isupper() else "a variable"  # it may be a pasted password
        raise SettingsError(f"api_key_env names {name}, which is not set. Export the key for {slot.base_url} in it.")
    if not (key.isascii() and key.isprintable()):
        raise SettingsError(f"${slot.api_key_env} holds a line break or a character that no key has. Set it anew.")
    return key
