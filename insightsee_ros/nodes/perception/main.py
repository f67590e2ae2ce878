"""The `perception_node` executable."""

import gc
import os
import sys
import time
from typing import NoReturn

from insightsee_ros.nodes.common.process import on_stop_signal

_SECONDS_TO_REPLY = 0.3


def main() -> None:
    on_stop_signal(lambda: os._exit(0))  # the imports take a second, and there is nothing to clean up yet

    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from insightsee_ros.cameras.transforms import use_one_opencv_thread
    from insightsee_ros.core import SettingsError
    from insightsee_ros.nodes.perception.node import PerceptionNode

    use_one_opencv_thread()
    stop: list[bool] = []
    on_stop_signal(lambda: stop.append(True))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        _exit_with_error(f"ROS cannot start. Check the arguments and the parameter file.\n{error}")
    try:
        node = PerceptionNode()
    except SettingsError as error:
        rclpy.shutdown()
        _exit_with_error(str(error))

    # A goal must be acknowledged within milliseconds. So the engine's thread must release the GIL often, and the
    # garbage collector must not scan the objects of the imported libraries.
    sys.setswitchinterval(0.0002)
    gc.freeze()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop:
            executor.spin_once(timeout_sec=0.2)
        on_stop_signal(None)
        node.stop()
        deadline = time.monotonic() + (_SECONDS_TO_REPLY if node.interfaces.pending else 0)
        while time.monotonic() < deadline:  # send the `inactive` replies to the clients that are waiting
            executor.spin_once(timeout_sec=0.02)
    finally:
        node.destroy_node()
        rclpy.shutdown()
    del node, executor
    gc.unfreeze()
    gc.collect()  # Fast DDS removes its shared memory only when the last handle is freed
    os._exit(0)  # a normal exit would wait for any DNS lookup that still hangs


def _exit_with_error(reason: str) -> NoReturn:
    print(f"perception_node cannot start: {reason}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
