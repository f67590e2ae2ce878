"""Puts the scripted server in the place of every embedded model, on a machine of a chosen speed."""

from insightsee_ros.models.client.client import Client
from insightsee_ros.models.client.errors import ModelError
from insightsee_ros.models.embedded.process import ChildProcess
from insightsee_ros.models.embedded.server import EmbeddedServer

# Operations and bytes a second. ROBOT is about two cores, SLOW an eighth of that, and DESKTOP eight cores.
SLOW, ROBOT, DESKTOP, GPU = (1.2e10, 2.4e9), (1e11, 1.5e10), (5e11, 4e10), (1e13, 3e11)


class ScriptedEmbedded:
    def __init__(self, monkeypatch, server, folder):
        self.speed, self.folder = ROBOT, folder
        self.cannot_download, self.on_disk = set(), set()
        self.asked_for, self.downloaded = [], set()
        """Each model and picture encoder that was waited for, and the models that had to be downloaded."""
        folder.mkdir()
        folder = str(folder)

        async def measure(child, model):
            speed = dict(zip(("operations", "bytes"), self.speed, strict=True))
            return {"description": "a test machine", "speed": speed, "folder": folder}

        async def ready(embedded, *, download=True):
            self.asked_for.append((name := embedded._model, embedded._encoder))
            if name not in self.on_disk:
                if name in self.cannot_download or not download:
                    raise ModelError(f"The embedded model {name} did not start: it cannot be fetched.")
                self.downloaded.add(name)
            embedded.device = "CPU"
            embedded._client = embedded._client or Client(server.url)
            return embedded._client

        monkeypatch.setattr(ChildProcess, "start", measure)
        monkeypatch.setattr(EmbeddedServer, "ready", ready)
