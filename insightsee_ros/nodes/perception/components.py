"""The cameras, the engine, the recorder and the memory. `configure` creates them, and `cleanup` frees them."""

import logging
from concurrent.futures import Future
from contextlib import ExitStack

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from insightsee_ros.core import Role
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.memory import Memory
from insightsee_ros.nodes.common.camera import MATCH_QOS_SECONDS, Camera
from insightsee_ros.nodes.common.camera_executor import CameraExecutor
from insightsee_ros.nodes.common.pose import PoseSource
from insightsee_ros.settings.store import SettingsStore

logger = logging.getLogger(__name__)


class Components:
    """If a setting cannot be used, the constructor frees what it has created and raises SettingsError."""

    def __init__(self, node: Node, store: SettingsStore, camera_executor: CameraExecutor) -> None:
        self.cameras: dict[str, Camera] = {}
        settings = store.current
        with ExitStack() as stack:
            for name, options in settings.all_cameras().items():
                self.cameras[name] = Camera(node, name, options, camera_executor)
                stack.callback(self.cameras[name].close)
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            stack.callback(node.destroy_timer, node.create_timer(MATCH_QOS_SECONDS, self._match_qos, clock=steady))
            folder, owner = settings.records, node.get_fully_qualified_name()
            self.recorder = Recorder(folder, max_mb=settings.max_records_mb, node=owner) if folder else None
            if self.recorder:
                stack.callback(self.recorder.close)
            sources = {name: camera.source for name, camera in self.cameras.items()}
            self.engine = stack.enter_context(EngineRuntime(store, cameras=sources))
            self.poses = PoseSource(node, settings.pose_topic) if settings.memory and settings.pose_topic else None
            if self.poses:
                stack.callback(self.poses.close)
            self.memory = Memory(self.engine, self.poses.at if self.poses else None) if settings.memory else None
            if self.memory:
                stack.callback(self.memory.close)
            self.close = stack.pop_all().close
        if self.recorder:
            self.engine.observe(self.recorder.observe)
        self.loading = self.engine.load()
        self.loading.add_done_callback(self._report_loading)

    def _match_qos(self) -> None:
        for camera in self.cameras.values():
            camera.match_qos()
        if self.poses:
            self.poses.match_publishers()

    def _report_loading(self, loading: Future[dict[Role, str]]) -> None:
        if loading.cancelled():
            return
        if error := loading.exception():
            logger.error("%s Each request will try again.", error)
        else:
            networks = self.engine.pipeline.answerers.needed_at_start().networks
            names = [
                *self.engine.settings.classifiers,
                *(network.name for network in networks),
                *loading.result().values(),
            ]
            models = " + ".join(dict.fromkeys(names)) or "no model"
            logger.info("Ready: %s, looking at %s.", models, ", ".join(c.source.topic for c in self.cameras.values()))
