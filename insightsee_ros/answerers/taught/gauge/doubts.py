"""The reasons not to read a gauge."""

from enum import Enum

from insightsee_ros.answerers.taught.gauge.reader import Sight, Signs
from insightsee_ros.answerers.taught.gauge.scale import Scale

_MAX_ERROR, _MAX_GROWTH = 0.03, 3  # a reading may have this share of the range as its error, or this times the usual


class Doubt(Enum):
    NO_GAUGE = (
        "The picture does not show the gauge that was taught. It may be covered or fogged, or the view has moved."
    )
    FOGGED = "The gauge looks fogged, blurred or washed out by glare."
    GLARE = "There is glare on the gauge, or something bright is in front of it."
    COVERED = "Part of the gauge is covered, or is in a deep shadow."
    NO_NEEDLE = "No needle can be seen. It may be missing, hidden, or lost in glare."
    TWO_NEEDLES = "More than one thing on the gauge looks like a needle."
    HIDDEN_NEEDLE = "Part of the needle is hidden, or lost in glare."
    UNFAMILIAR = "The picture is unlike the dials that were taught."
    BELOW = "The needle is outside the taught range of {} to {}, nearer to its low end."
    ABOVE = "The needle is outside the taught range of {} to {}, nearer to its high end."
    IMPRECISE = "The needle is where the scale is too crowded, or has too few labels, for a close reading."

    def message(self, scale: Scale) -> str:
        return self.value.format(*scale.ends)

    @property
    def is_about_the_picture(self) -> bool:
        return self not in (Doubt.BELOW, Doubt.ABOVE, Doubt.IMPRECISE)


def doubt_of_picture(sight: Sight, limits: Signs) -> Doubt | None:
    signs = sight.signs
    is_changed, has_rival = signs.changed > limits.changed, signs.rival > limits.rival
    checks = (
        (signs.match < limits.match, Doubt.NO_GAUGE),
        (signs.clarity < limits.clarity, Doubt.FOGGED),
        (has_rival and signs.height >= limits.height and signs.visible >= limits.visible, Doubt.TWO_NEEDLES),
        (is_changed, Doubt.GLARE if sight.is_bright else Doubt.COVERED),
        (signs.height < limits.height, Doubt.NO_NEEDLE),
        (signs.visible < limits.visible, Doubt.HIDDEN_NEEDLE),
        (signs.line > limits.line, Doubt.TWO_NEEDLES),
        (signs.likeness < limits.likeness, Doubt.UNFAMILIAR),
    )
    return next((doubt for applies, doubt in checks if applies), None)


def doubt_of_angle(angle: float, scale: Scale) -> Doubt | None:
    if not 0 <= (place := scale.place(angle)) <= 1:
        return Doubt.BELOW if place < 0 else Doubt.ABOVE
    usual, span = sorted(scale.errors)[len(scale.errors) // 2], scale.readings[-1] - scale.readings[0]
    return Doubt.IMPRECISE if scale.at(angle)[1] > max(_MAX_ERROR * span, _MAX_GROWTH * usual) else None
