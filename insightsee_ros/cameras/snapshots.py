"""Encodes a camera's frame, or the pictures that were judged, for a client to look at."""

from collections.abc import Sequence
from dataclasses import replace

from insightsee_ros.cameras.decoding.picture_files import as_png
from insightsee_ros.cameras.pictures import picture_size
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.cameras.source import Capture
from insightsee_ros.cameras.transforms import jpeg
from insightsee_ros.core import Encoded, Frame, Header, Region, Roi, View
from insightsee_ros.core.activity import ShownPicture

_QUALITY = 80


def camera_picture(camera: str, capture: Capture, *, max_side: int) -> ShownPicture:
    """The frame as it was published, even if it is blank."""
    frame = capture.decode(allow_blank=True)
    view = View(camera=camera, header=frame.header, width=frame.width, height=frame.height, roi=Roi())
    return ShownPicture(view=view, image=_encoded(frame, frame.header, max_side))


def judged_pictures(scene: Scene, regions: Sequence[Region], *, max_side: int) -> tuple[ShownPicture, ...]:
    """`regions` are in the published images' pixels. They are converted to those of the cropped, upright pictures."""
    pictures = []
    for index, (frame, view) in enumerate(zip(scene.frames(), scene.views, strict=True)):
        image = _encoded(frame, view.header, max_side)
        size = picture_size(image.data)
        own = tuple(replace(region, roi=_in_pixels(scene, region, *size)) for region in regions if region.view == index)
        pictures.append(ShownPicture(view=view, image=image, regions=own))
    return tuple(pictures)


def _in_pixels(scene: Scene, region: Region, width: int, height: int) -> Roi:
    left, top, right, bottom = (min(max(share, 0.0), 1.0) for share in scene.box(region))
    x, y = round(left * width), round(top * height)
    return Roi(x, y, round(right * width) - x, round(bottom * height) - y)


def _encoded(frame: Frame, header: Header, max_side: int) -> Encoded:
    if not max_side:
        return Encoded(as_png(frame), header, "png")
    return Encoded(jpeg(frame, max_side=max_side, quality=_QUALITY), header, "jpeg")
