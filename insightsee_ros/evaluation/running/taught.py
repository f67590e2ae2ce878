"""The items that go to a taught answerer: they must fit what it was taught, and must not be what it was taught from."""

from dataclasses import replace

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answerers.request import Request
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.transforms import cropped
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Failure, Frame, InputError, Roi, SettingsError
from insightsee_ros.data.datasets.dataset import Dataset
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.running.camera_replay import CameraReplay, is_camera_known
from insightsee_ros.evaluation.running.questions import RunQuestions

Taught = list[tuple[TaughtAnswerer, Request]]


def for_what_is_taught(plan: Plan, dataset: Dataset, questions: RunQuestions, cameras: CameraReplay) -> Dataset:
    """The dataset without the taught pictures, which prove nothing, and with the periods of the taught gauges.

    Both apply to every strategy of the run, so that they stay comparable. Raises InputError for the first item that a
    taught answerer would refuse.
    """
    taught: dict[str, Taught] = {}
    for item in dataset.items():
        try:
            if own := _checked(item, plan, questions, cameras):
                taught[item.id] = own
        except (Failure, SettingsError) as error:
            cure = " A probe rewords the question, so leave --probes out." if item.probe and plan.probes else ""
            raise InputError(f"{dataset.name}, id {item.id}: {error}{cure}") from None

    def was_taught(item: Item) -> bool:
        try:
            return any(own.has_seen(request, judged_frame(item, cameras)) for own, request in taught.get(item.id, ()))
        except Failure:  # the item's result row will report the bad picture
            return False

    def with_period(item: Item) -> Item:
        return replace(item, period=max((own.period(request) for own, request in taught.get(item.id, ())), default=0.0))

    if not taught:
        return dataset
    tasks = with_progress(dataset.tasks, "Looking for taught pictures")
    kept = [list(map(with_period, task)) for task in tasks if not any(map(was_taught, task))]
    count = sum(map(len, dataset.tasks)) - sum(map(len, kept))
    if not kept:
        raise InputError(
            f"All {count} rows of {dataset.name} are left out, because the question was taught from their pictures, "
            "or from copies of them. Test it on pictures that it has not seen, such as those of another day."
        )
    return replace(dataset, tasks=kept, left_out=dataset.left_out | ({"already taught": count} if count else {}))


def judged_frame(item: Item, cameras: CameraReplay) -> Frame:
    """The item's first picture as an answerer sees it: aligned, cropped and upright.

    Raises NotAtStation for a picture of another place, and another Failure for one that cannot be used.
    """
    if isinstance(shown := cameras.prepared(item), Failure):
        raise shown
    return cropped(as_frame(shown.images[0]), shown.rois[0] if shown.rois else Roi())


def _checked(item: Item, plan: Plan, questions: RunQuestions, cameras: CameraReplay) -> Taught:
    found: Taught = []
    for strategy in plan.strategies_for(item):
        answerer = questions.answerers.of(strategy)
        # The request has another strategy if the question was not taught, and so goes straight to on_doubt.
        if isinstance(answerer, TaughtAnswerer) and (request := questions.request(item, strategy)).strategy == strategy:
            camera = cameras.camera_of(item) if is_camera_known(item, request.settings) else None
            answerer.check_camera(request, camera, (item.rois or [Roi()])[0], pictures=len(item.pictures))
            found.append((answerer, request))
    return found
