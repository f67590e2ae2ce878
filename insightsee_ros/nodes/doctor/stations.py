"""Checks the stations' pictures: by themselves, against each other, and against a frame of their camera."""

from collections.abc import Iterator
from itertools import combinations

from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.core import Failure, Finding, Frame, Grade, SettingsError, listed
from insightsee_ros.settings.settings import Settings

_OTHER_SHAPE = 0.02  # by how much the aspect ratios may differ


def check_stations(settings: Settings) -> Iterator[Finding]:
    stations, names = Stations(settings), dict[Station, list[str]]()
    for place, question in settings.declared_questions().items():
        if not (named := settings.questions.get(name := settings.name_of(question.text))):
            continue
        try:
            if station := stations.asked_at(name, named.completed(question)):
                names.setdefault(station, []).append(place)
        except (SettingsError, Failure) as error:
            yield Finding("failed", f"station of {place}", str(error).removeprefix(f"{place}: "))
    for station, own in names.items():
        yield from (Finding("warning", f"station {station.path}", warning) for warning in station.warnings)
        facts = f"{station.first_picture} sets its pixels, {station.size[0]}x{station.size[1]}. Pictures in use: "
        yield Finding("ok", f"station {station.path}", f"{facts}{station.picture_count}. It serves {', '.join(own)}.")
    for first, second in combinations(names, 2):
        if first.digest != second.digest and first.looks_like(second):
            yield Finding(
                "warning",
                f"station {second.path}",
                f"It looks like the station {first.path}, so a frame of either is accepted at both. If they are "
                "different places, take pictures that show more of what differs, or let navigation tell them apart.",
            )


def check_against_camera(settings: Settings, camera: str, frame: Frame) -> tuple[Grade, str] | None:
    """None if the camera has no station. The robot need not be at one."""
    stations, own = Stations(settings), dict[Station, None]()
    for name, named in settings.questions.items():
        if named.station and next(iter(settings.cameras_of(name))) == camera:
            try:
                own |= dict.fromkeys(filter(None, [stations.of(name)]))
            except SettingsError as error:
                return "failed", str(error)
    here = [station for station in own if station.resemblance(frame)]
    if others := [station for station in own if station.other_camera(frame)]:
        worst = max(others, key=lambda station: _shape_difference(station, frame))
        is_usable = worst in here or _shape_difference(worst, frame) < _OTHER_SHAPE
        return "warning" if is_usable else "failed", f"{worst.path}: {worst.other_camera(frame)}"
    where = (
        f"The robot is at {listed([station.path for station in here])}" if here else "The robot is at none of them now"
    )
    return ("ok", f"The stations' pictures have this camera's size. {where}.") if own else None


def _shape_difference(station: Station, frame: Frame) -> float:
    return abs(station.size[0] * frame.height / (station.size[1] * frame.width) - 1)
