"""Starting, sharing and stopping the server of one embedded model."""

import asyncio
import contextlib
import logging
from pathlib import Path

from insightsee_ros.common.extras import how_to_install, missing_libraries
from insightsee_ros.core import SettingsError
from insightsee_ros.models.client.client import Client
from insightsee_ros.models.client.errors import ModelError
from insightsee_ros.models.embedded.catalog import Encoder
from insightsee_ros.models.embedded.onnx_encoder.client import EncodingClient
from insightsee_ros.models.embedded.process import ChildProcess
from insightsee_ros.models.embedded.vision_check import check_vision
from insightsee_ros.networks.runtime import device_of, gpu_providers, open_network
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_RESTART_DELAY = 1.0


def has_onnx() -> bool:
    return not missing_libraries("onnx", "onnxruntime")


class EmbeddedServer:
    def __init__(self, model: str, encoder: Encoder, settings: Settings) -> None:
        self._model, self._encoder, self._settings = model, encoder, settings
        self.device = ""
        """Where the model computes. It is empty while the server is not running."""
        self.weights = ""
        """Which weights the server loaded when it last started."""
        self._starting: asyncio.Task[Client] | None = None
        self._supervising: asyncio.Task[None] | None = None
        self._child: ChildProcess | None = None
        self._client: Client | None = None
        self._is_warm = True
        """False from each start of the server until `warm_up`."""

    async def ready(self, *, download: bool = True) -> Client:
        """Wait for the server, and return its client. Restarts after a failed start or a crash."""
        running = self._child is not None and self._child.is_running
        if self._starting is None or (self._starting.done() and not running):
            self._starting = asyncio.create_task(self._start(download))
            self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())  # nobody may be waiting
        return await asyncio.shield(self._starting)  # one request's deadline does not stop a download

    async def warm_up(self) -> None:
        """Pass one picture through a running server, so that no request pays for the first use of its memory."""
        if self._client and not self._is_warm:
            self._is_warm = True
            with contextlib.suppress(ModelError):  # the reply does not matter, and the next request reports a fault
                await check_vision(self._model, self._client)

    async def close(self) -> None:
        for task in (self._starting, self._supervising):
            if task:
                task.cancel()
                await asyncio.wait([task])
        await self._stop()

    async def _supervise(self, child: ChildProcess) -> None:
        """Restart the server after a crash, so that the next request does not spend its time on loading the model."""
        logger.warning("The embedded model server ended with code %s. It is being restarted.", await child.ended())
        await asyncio.sleep(_RESTART_DELAY)
        if self._child is child:
            with contextlib.suppress(ModelError):  # the next request tries again, and reports the error
                await self.ready()
                await self.warm_up()

    async def _start(self, download: bool) -> Client:
        await self._stop()
        logger.info("Loading the embedded model %s.", self._model)
        self._child = ChildProcess(self._settings)
        try:
            self._client, self.device = await self._connect(self._child, download)
        except Exception:
            await self._stop()
            raise
        self._is_warm, self._supervising = False, asyncio.create_task(self._supervise(self._child))
        return self._client

    async def _connect(self, child: ChildProcess, download: bool) -> tuple[Client, str]:
        if self._encoder == "llama.cpp":
            report = await child.start(self._model, download=download, onnx="")
            self.weights = report["weights"]
            return Client(report["url"], key=child.key, embedded=True), report["device"]
        failed = f"The embedded model {self._model} did not start"
        if not has_onnx():
            raise ModelError(f"{failed}: its picture encoder needs onnx and onnxruntime. {how_to_install('local')}")
        for form in ("float", "int8") if await asyncio.to_thread(gpu_providers) else ("int8",):
            await child.stop()
            report = await child.start(self._model, download=download, onnx=form)
            try:
                network = await asyncio.to_thread(open_network, Path(report["network"]), threads=child.threads)
            except SettingsError as error:
                raise ModelError(f"{failed}: {error}") from error
            if device_of(network) != "CPU":  # a GPU may lack the memory, and floats are much slower on a CPU
                break
        self.weights = report["weights"]
        device = f"{report['device']}, with the picture encoder of ONNX Runtime on {device_of(network)}"
        return EncodingClient(report["url"], key=child.key, network=network), device

    async def _stop(self) -> None:
        if self._client:
            await self._client.close()
        if self._child:
            await self._child.stop()
        self._child, self._client, self.device = None, None, ""
