"""The perception node. Its lifecycle transitions create the engine and connect the ROS interfaces to it."""

import logging
from collections.abc import Iterator
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from insightsee_ros.core import Failure, SettingsError, Status
from insightsee_ros.engine.runtime import SHUTTING_DOWN
from insightsee_ros.nodes.common.camera_executor import CameraExecutor
from insightsee_ros.nodes.common.parameters import read_settings
from insightsee_ros.nodes.common.process import RosLogHandler
from insightsee_ros.nodes.perception.activity import ActivityServices
from insightsee_ros.nodes.perception.annotated import AnnotatedPublisher
from insightsee_ros.nodes.perception.components import Components
from insightsee_ros.nodes.perception.diagnostics import Diagnostics
from insightsee_ros.nodes.perception.interfaces import RosInterfaces
from insightsee_ros.nodes.perception.located import LocatedPublisher
from insightsee_ros.nodes.perception.snapshots import SnapshotServer
from insightsee_ros.nodes.perception.watches import DeclaredWatches
from insightsee_ros.settings.settings import ROS_PARAMETERS
from insightsee_ros.settings.store import SettingsStore

logger = logging.getLogger("insightsee_ros")

_SUCCESS = TransitionCallbackReturn.SUCCESS


class PerceptionNode(LifecycleNode):
    """Spin it with a SingleThreadedExecutor. Raises SettingsError for a bad parameter."""

    def __init__(self, **options: Any) -> None:
        super().__init__("insightsee", allow_undeclared_parameters=True, **options)
        self._store = SettingsStore(read_settings(self))
        self._log_handler = RosLogHandler(self.get_logger())
        logger.addHandler(self._log_handler)
        logger.setLevel(logging.INFO)

        self._components: Components | None = None
        self._camera_executor = CameraExecutor(self)
        self.interfaces = RosInterfaces(self, refusal=self._inactive_until("configure"))
        self._watches = DeclaredWatches(self, self._store.current, self.interfaces)
        self._annotated = AnnotatedPublisher(self)
        self._located = LocatedPublisher(self, self._store.current.all_cameras())
        self._diagnostics = Diagnostics(self, self.interfaces)
        self._activity = ActivityServices(self, self.interfaces, self._watches, self._diagnostics)
        self._snapshots = SnapshotServer(self, self.interfaces, self._activity)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        if self._store.current.autostart:
            try:
                self._configure()
            except SettingsError:
                self.stop()
                raise
            self.trigger_configure()
            self.trigger_activate()

    @property
    def subscriptions(self) -> Iterator[Any]:
        """The subscriptions for the node's main executor. The cameras have an executor of their own."""
        return self._camera_executor.without_cameras(super().subscriptions)

    @property
    def waitables(self) -> Iterator[Any]:
        return self._camera_executor.without_cameras(super().waitables)

    def on_configure(self, state: Any) -> Any:
        try:
            self._configure()
        except SettingsError as error:
            logger.error("insightsee cannot be configured: %s", error)
            return TransitionCallbackReturn.FAILURE
        self.interfaces.close(self._inactive_until("activate"))
        return _SUCCESS

    def on_activate(self, state: Any) -> Any:
        assert self._components
        self.interfaces.engine, self.interfaces.memory = self._components.engine, self._components.memory
        if self._components.memory:
            self._components.memory.start()
        self._watches.start(self._components.engine)
        return _SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self._end_requests(self._inactive_until("activate"))
        return _SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        return self._release(self._inactive_until("configure"))

    on_error = on_cleanup

    def on_shutdown(self, state: Any) -> Any:
        return self._release(Failure(Status.INACTIVE, SHUTTING_DOWN))

    def stop(self) -> None:
        """End open requests and the embedded server. Keep spinning until `interfaces.pending` is empty."""
        self._release(Failure(Status.INACTIVE, SHUTTING_DOWN))
        self._camera_executor.close()
        self._annotated.close()
        self._watches.flush()
        logger.removeHandler(self._log_handler)

    def _configure(self) -> None:
        if not self._components:
            self._diagnostics.components = self._components = Components(self, self._store, self._camera_executor)
            shown = self._activity.observe, self._diagnostics.observe, self._annotated.observe, self._located.observe
            for observer in (self.interfaces.publish_result, *shown):
                self._components.engine.observe(observer)

    def _end_requests(self, reason: Failure) -> None:
        self.interfaces.close(reason)
        if self._components:
            self._components.engine.interrupt(reason)
            if self._components.memory:
                self._components.memory.stop()
        self._watches.stop()

    def _release(self, reason: Failure) -> Any:
        self._end_requests(reason)
        if self._components:
            self._components.close()
        self._diagnostics.components = self._components = None
        return _SUCCESS

    def _on_set_parameters(self, parameters: list[Any]) -> Any:
        values = {p.name: p.value for p in parameters if p.name.split(".")[0] not in ROS_PARAMETERS}
        try:
            if self._components:
                self._components.engine.update(**values)  # this also checks that the calibration still fits
            else:
                self._store.update(values)
        except SettingsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _LifecycleNodeMixin__on_change_state(self, request: Any, response: Any) -> Any:
        """On Jazzy an invalid transition crashes the executor (rclpy 1209). This private method is the only hook."""
        try:
            return super()._LifecycleNodeMixin__on_change_state(request, response)
        except RuntimeError as error:
            self.get_logger().error(f"That transition is not possible now: {error}")
            response.success = False
            return response

    def _inactive_until(self, transition: str) -> Failure:
        name = self.get_fully_qualified_name()
        return Failure(Status.INACTIVE, f"{name} is not active. Next: `ros2 lifecycle set {name} {transition}`.")
