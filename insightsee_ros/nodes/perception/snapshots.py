"""`~/snapshot`. The pictures are encoded on a thread of their own, so that no request waits for them."""

import asyncio
from concurrent import futures
from dataclasses import replace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from insightsee_ros.cameras.snapshots import camera_picture, judged_pictures
from insightsee_ros.core import Failure, Region, Status, listed
from insightsee_ros.core.activity import Snapshot
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.nodes.common.conversion import to_message
from insightsee_ros.nodes.common.waiting import result_of
from insightsee_ros.nodes.perception.activity import ActivityServices
from insightsee_ros.nodes.perception.interfaces import RosInterfaces
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.srv import Snapshot as SnapshotService

_THREAD = futures.ThreadPoolExecutor(1, thread_name_prefix="insightsee-snapshots")
_MAX_WAITING = 8


class SnapshotServer:
    def __init__(self, node: Node, interfaces: RosInterfaces, activity: ActivityServices) -> None:
        self._node, self._interfaces, self._activity = node, interfaces, activity
        self._waiting = 0
        node.create_service(SnapshotService, "~/snapshot", self._respond, callback_group=ReentrantCallbackGroup())

    async def _respond(self, request: Any, response: Any) -> Any:
        self._waiting += 1
        try:
            snapshot = await self._take(request)
            response.pictures, response.message = to_message(snapshot.pictures), snapshot.message
        except Failure as failure:
            response.message = str(failure)
        except futures.CancelledError:  # the engine was closed meanwhile
            response.message = str(self._interfaces.refusal)
        finally:
            self._waiting -= 1
        return response

    async def _take(self, request: Any) -> Snapshot:
        if not (engine := self._interfaces.engine):
            return Snapshot((), str(self._interfaces.refusal))
        if self._waiting > _MAX_WAITING:
            raise Failure(Status.BUSY, f"{_MAX_WAITING} snapshots are waiting already. Ask less often.")
        if request.request_id:
            return await self._of_request(engine, request.request_id, request.max_side)
        return await self._of_camera(engine, request.camera or DEFAULT_CAMERA, request.max_side)

    async def _of_camera(self, engine: EngineRuntime, name: str, max_side: int) -> Snapshot:
        cameras, max_age = engine.pipeline.cameras, engine.settings.max_frame_age
        if not (source := cameras.get(name)):
            raise Failure(Status.BAD_REQUEST, f"There is no camera {name!r}. Use {listed(list(cameras))}.")
        problem = "" if source.usable(max_age) else str(source.failure(max_age=max_age))
        if not (capture := source.newest):
            return Snapshot((), problem)
        picture = await result_of(_THREAD.submit(camera_picture, name, capture, max_side=max_side), self._node)
        return Snapshot((replace(picture, rotation=source.rotation),), problem)

    async def _of_request(self, engine: EngineRuntime, request_id: str, max_side: int) -> Snapshot:
        async def recall() -> Any:  # the cache belongs to the engine's loop
            return engine.pipeline.scenes.find(request_id)

        if not (scene := await result_of(asyncio.run_coroutine_threadsafe(recall(), engine.loop), self._node)):
            return Snapshot((), "The node no longer has the pictures of this request.")
        regions: tuple[Region, ...] = ()
        for state in (*self._activity.ended_requests().values(), *self._activity.open_requests()):
            if (state.decision.request_id, state.decision.views) == (request_id, scene.views):
                regions = state.decision.regions
        work = _THREAD.submit(judged_pictures, scene, regions, max_side=max_side)
        return Snapshot(await result_of(work, self._node))
