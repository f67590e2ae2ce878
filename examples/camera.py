"""Publish a picture file as a camera, until Ctrl-C: python3 camera.py PICTURE [--ros-args ...]"""

import sys
from contextlib import suppress

import numpy as np
import rclpy
from PIL import Image as Picture
from PIL import ImageOps
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import Image

SECONDS_PER_FRAME = 0.5


def main() -> None:
    if len(words := remove_ros_args()[1:]) != 1:
        sys.exit(__doc__)
    try:
        pixels = np.asarray(ImageOps.exif_transpose(Picture.open(words[0])).convert("RGB"))
    except OSError as error:
        sys.exit(f"{error}. Give a JPEG or a PNG.")
    rclpy.init()
    node, random, (height, width, _) = Node("camera"), np.random.default_rng(), pixels.shape
    publisher = node.create_publisher(Image, "image", 1)

    def publish() -> None:
        image = Image(height=height, width=width, encoding="rgb8", step=3 * width)
        image.header.stamp, image.header.frame_id = node.get_clock().now().to_msg(), "camera"
        # A real camera has noise. Without any, the perception node may take this one for frozen.
        image.data.frombytes((pixels ^ random.integers(0, 2, pixels.shape, np.uint8)).tobytes())
        publisher.publish(image)

    node.create_timer(SECONDS_PER_FRAME, publish)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
