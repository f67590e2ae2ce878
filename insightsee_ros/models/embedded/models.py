"""The embedded models of one Engine: which variant a `model` setting stands for, and the server that runs it."""

import asyncio
import logging

from insightsee_ros.common.extras import how_to_install
from insightsee_ros.models.client.client import Client
from insightsee_ros.models.client.errors import ModelError
from insightsee_ros.models.embedded.auto.choice import Chooser
from insightsee_ros.models.embedded.auto.estimate import Machine
from insightsee_ros.models.embedded.catalog import REPOSITORIES, Encoder, Variant, encoders_of, spelled
from insightsee_ros.models.embedded.process import ChildProcess
from insightsee_ros.models.embedded.server import EmbeddedServer, has_onnx
from insightsee_ros.models.embedded.vision_check import check_vision
from insightsee_ros.models.profiles import profile_of
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)


class EmbeddedModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.variants: dict[str, Variant] = {}
        """What each `model` setting stands for, as far as that is known yet. Once it is known, it never changes."""
        self._servers: dict[tuple[str, Encoder], EmbeddedServer] = {}
        self._choosing: asyncio.Task[Variant] | None = None
        self.choices: list[str] = []
        """For each model that is not simply what its name says: what runs, and why."""

    @property
    def devices(self) -> dict[str, str]:
        """Where each running model computes, by its name."""
        return {name: server.device for (name, _), server in list(self._servers.items()) if server.device}

    def weights(self, variant: Variant) -> str:
        """Which weights a variant that is ready has loaded."""
        return self._server(variant).weights

    def follow(self, name: str, image_side: int, source: str) -> None:
        """Let `auto` stand for what a calibration or a stored run was made with. The first source counts."""
        if "auto" not in self.variants and name in REPOSITORIES:  # so that no file can have any repository downloaded
            side = 0 if image_side == profile_of(name).image_side else image_side
            self.variants["auto"] = variant = Variant(name, self._encoder_of(name), side)
            self._explain(f"Using {variant}, because {source} was made with that.")

    def expected(self, model: str) -> Variant | None:
        """What a `model` setting stands for. None for `auto` until that has been settled."""
        if (model := spelled(model)) != "auto" and model not in self.variants:
            self.variants[model] = Variant(model, self._encoder_of(model))
        return self.variants.get(model)

    async def ready(self, model: str) -> tuple[Variant, Client]:
        variant = self.expected(model) or self.variants.setdefault("auto", await self._auto())
        return variant, await self._server(variant).ready()

    async def warm_up(self) -> None:
        for server in list(self._servers.values()):
            await server.warm_up()

    async def close(self) -> None:
        if self._choosing:
            self._choosing.cancel()
            await asyncio.wait([self._choosing])
        for server in self._servers.values():
            await server.close()

    def _server(self, variant: Variant) -> EmbeddedServer:
        if (key := (variant.name, variant.encoder)) not in self._servers:
            self._servers[key] = EmbeddedServer(*key, self._settings)
        return self._servers[key]

    def _encoder_of(self, name: str) -> Encoder:
        fastest, *others = encoders_of(name, self._settings.embedded_encoder)
        if others and not has_onnx():
            cure = how_to_install("local")
            self._explain(f"{name} is slower without onnx and onnxruntime, which are not installed. {cure}")
            return others[0]
        return fastest

    def _explain(self, text: str) -> None:
        if text not in self.choices:
            self.choices.append(text)
            logger.info("%s", text)

    async def _auto(self) -> Variant:
        if self._choosing is None or (self._choosing.done() and self._choosing.exception()):
            self._choosing = asyncio.create_task(self._choose())
            self._choosing.add_done_callback(lambda task: task.cancelled() or task.exception())  # nobody may be waiting
        return await asyncio.shield(self._choosing)  # one request's deadline does not stop a download

    async def _choose(self) -> Variant:
        machine = await measured_machine(self._settings)
        variant, explanation = await Chooser(machine, self._settings, self._encoder_of).choose(self._try)
        self._explain(explanation)
        return variant

    async def _try(self, variant: Variant, *, download: bool = True, check: bool = False) -> None:
        server = self._server(variant)
        client = await server.ready(download=download)
        try:
            if check:
                await check_vision(variant.name, client)
        except ModelError:
            if variant.name not in self.variants:  # or an agent that names it is using it
                await server.close()
            raise


async def measured_machine(settings: Settings) -> Machine:
    """The speed by which `auto` chooses. It is kept once it has been measured on an idle machine."""
    child = ChildProcess(settings)
    try:
        return Machine.model_validate(await child.start("auto"))
    finally:
        await child.stop()
