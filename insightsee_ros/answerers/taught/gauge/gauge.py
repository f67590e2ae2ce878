"""A gauge in use: it gives the needle's reading, or says why there is none."""

import cv2
import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import SIDE
from insightsee_ros.answerers.taught.gauge.doubts import doubt_of_angle, doubt_of_picture
from insightsee_ros.answerers.taught.gauge.needle import CHANNELS, FREQUENCIES, RINGS
from insightsee_ros.answerers.taught.gauge.reader import LOOK_SIDE, Reader, Signs
from insightsee_ros.answerers.taught.gauge.scale import Scale, error_text
from insightsee_ros.answerers.taught.learned import Arrays, Description, Judgement, Learned, check_parts, stored
from insightsee_ros.cameras.transforms import for_opencv
from insightsee_ros.core import Frame

_MAX_PICTURE_SIDE = 640
_STORED_AS = {"placement": "<f8", "template": "<c8", "face": "<f2", "needle": "<f2", "looks": "<f2"}


class GaugeDescription(Description, frozen=True):
    scale: Scale
    limits: Signs


def arrays_of(reader: Reader) -> Arrays:
    return stored(reader, _STORED_AS)


class Gauge(Learned):
    DESCRIPTION, MODEL = GaugeDescription, "gauge"

    def __init__(self, description: GaugeDescription, arrays: Arrays) -> None:
        self.scale, self.limits = description.scale, description.limits
        if self.scale.is_circle:  # the period is a round number, but the stored readings have rounding errors
            self.period = float(f"{self.scale.readings[-1] - self.scale.readings[0]:.9g}")
        parts = {name: arrays[name].astype(np.result_type(dtype, np.float32)) for name, dtype in _STORED_AS.items()}
        self.reader = reader = Reader(**parts)
        check_parts(
            reader.placement.shape == (2, 3),
            reader.template.shape == (FREQUENCIES, RINGS * CHANNELS),
            reader.face.shape == reader.needle.shape,
            reader.face.shape == (SIDE, SIDE, 3) or reader.looks.shape[1:] == (3 * LOOK_SIDE**2,),
        )

    @staticmethod
    def shrunk(frame: Frame) -> Frame:
        factor = min(1, _MAX_PICTURE_SIDE / max(frame.width, frame.height))
        size = [max(1, round(side * factor)) for side in (frame.width, frame.height)]
        return Frame(np.asarray(cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA)))

    def judge(self, frame: Frame) -> Judgement:
        if not self.reader.is_in_view(frame):
            return Judgement("", "Part of the gauge is out of the camera's view.")
        sight = self.reader.see(for_opencv(self.shrunk(frame).pixels))
        if doubt := doubt_of_picture(sight, self.limits) or doubt_of_angle(sight.angle, self.scale):
            return Judgement("", doubt.message(self.scale))
        reading, error = self.scale.at(sight.angle)
        answer = self.scale.text(reading, error)
        return Judgement(
            answer,
            reason=f"The needle points at {answer}, give or take {error_text(error)}.",
            band=tuple(self.scale.text(end, error) for end in self.scale.band(reading, error)),
        )


LEARNED = Gauge
