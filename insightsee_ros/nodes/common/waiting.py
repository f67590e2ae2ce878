"""Waiting in a ROS callback for work that another thread does."""

from concurrent import futures
from typing import TypeVar

from rclpy.node import Node
from rclpy.task import Future

Result = TypeVar("Result")


async def result_of(work: futures.Future[Result], node: Node) -> Result:
    """The executor runs other callbacks meanwhile."""
    finished, executor = Future(), node.executor

    def on_done(_: object) -> None:
        finished.set_result(None)
        executor.wake()  # the executor does not notice a future that another thread completes

    work.add_done_callback(on_done)
    await finished
    return work.result()
