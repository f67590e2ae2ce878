"""The code that runs on the machines of the cluster, and the settings that are sent there."""

import asyncio
import socket
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from insightsee_ros import __version__
from insightsee_ros.agents.templates import Templates
from insightsee_ros.answerers.catalog import answerer_type
from insightsee_ros.cameras.stations.files import Stations, picture_files
from insightsee_ros.cameras.transforms import use_one_opencv_thread
from insightsee_ros.confidence.calibrator import Calibrator
from insightsee_ros.core import Decision, Failure, Question, Usage, user_path
from insightsee_ros.evaluation.results.run_folder import Configuration
from insightsee_ros.evaluation.running.backend import LocalBackend, Preparation
from insightsee_ros.models.chat import Prompt, Reply
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.named_files import NamedFiles
from insightsee_ros.settings.settings import Settings

_FilesIn = Callable[[Path], list[Path]]


class SettingsBundle:
    """Settings and the files that they name, for a worker that shares no disk with us.

    API keys are not sent: a worker reads `api_key_env` from its own environment.
    """

    def __init__(self, settings: Settings, strategies: Sequence[str]) -> None:
        """Checks the prompts and calibrations on this machine, so that a SettingsError can name the user's own path."""
        NamedFiles("prompts", Templates).read_all(settings)
        NamedFiles("calibration", Calibrator).read_all(settings)
        self.settings, self.strategies = settings, strategies
        Stations(settings).read_all()
        files_in: dict[str, _FilesIn] = {"prompts": _templates_in, "calibration": _templates_in}
        files_in |= {name: own.files_in for own in map(answerer_type, strategies) for name in own.file_settings}
        files_in["station"] = lambda folder: picture_files(str(folder))
        self._paths: dict[str, str | Sequence[str]] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        for setting, own in files_in.items():
            named = {name: paths for name, paths in settings.paths(setting).items() if paths}
            self._paths |= named
            self._files |= {path: _packed(user_path(path), own) for paths in named.values() for path in _each(paths)}

    def unpacked(self, folder: Path) -> Settings:
        copies = {}
        for number, (path, files) in enumerate(self._files.items()):
            copies[path] = copy = folder / str(number) / Path(path).name
            for name, content in files.items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
        moved = {name: [str(copies[path]) for path in _each(paths)] for name, paths in self._paths.items()}
        return self.settings.changed(
            {name: own[0] if isinstance(self._paths[name], str) else own for name, own in moved.items()}
        )


def _each(paths: str | Sequence[str]) -> Sequence[str]:
    return [paths] if isinstance(paths, str) else paths


def _packed(path: Path, files_in: _FilesIn) -> dict[str, bytes]:
    """A file under the empty name, or the files of a folder that are read. Its other files may be large or private."""
    return {file.name: file.read_bytes() for file in files_in(path)} if path.is_dir() else {"": path.read_bytes()}


def _templates_in(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.suffix.lower() == ".j2" and file.is_file()]


class RayWorker:
    """The Ray actor. It serves calls with its own LocalBackend, whose embedded server stops when the actor does."""

    _backend: LocalBackend

    async def greet(self) -> tuple[str, str]:
        """Returns the worker's host name, and its version of this package."""
        return socket.gethostname(), __version__

    async def prepare(self, bundle: SettingsBundle, preparation: Preparation, load: bool) -> list[Configuration]:
        """The first call reads all the files that the settings name."""
        use_one_opencv_thread()
        with tempfile.TemporaryDirectory() as folder:
            if not hasattr(self, "_backend"):
                self._backend = LocalBackend(bundle.unpacked(Path(folder)), bundle.strategies)
            return await self._backend.prepare(preparation, load=load)

    async def wait_forever(self) -> None:
        """The pool keeps this call open, and so learns at once when the worker dies."""
        await asyncio.Event().wait()

    async def ask(self, question: Question) -> Decision:
        return await self._backend.ask_async(question)

    async def load_model(self, spec: ModelSpec) -> str:
        return await self._backend.load_model(spec)

    async def complete(self, spec: ModelSpec, prompt: Prompt) -> tuple[Reply | Failure, Usage]:
        """Returns a Failure instead of raising it, because the caller also needs the usage of a failed call."""
        usage = Usage()
        try:
            return await self._backend.complete(spec, prompt, usage), usage
        except Failure as failure:
            return failure, usage
