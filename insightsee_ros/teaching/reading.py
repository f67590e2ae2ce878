"""Turns the rows of one question into the examples that it is taught from, prepared as the node would."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from insightsee_ros.answerers.taught.copies import fingerprint
from insightsee_ros.answerers.taught.file import learned_type
from insightsee_ros.answerers.taught.learned import LearnerName, Setup
from insightsee_ros.answers.kinds.choice import CHOICE
from insightsee_ros.answers.kinds.number import NUMBER
from insightsee_ros.answers.kinds.yes_no import YES_NO
from insightsee_ros.answers.task import LETTERS
from insightsee_ros.cameras.stations.station import NotAtStation
from insightsee_ros.common.progress import with_progress
from insightsee_ros.confidence.groups.scenes import scene_signature
from insightsee_ros.core import Failure, InputError, Roi, comparable, listed
from insightsee_ros.data.bags.bag import BagFrame
from insightsee_ros.data.datasets.formats.node_records import RecordedPicture
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.evaluation.running.camera_replay import CameraReplay, is_camera_known
from insightsee_ros.evaluation.running.taught import judged_frame
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.examples import MIN_EXAMPLES, NOT_AT_THE_STATION, UNLABELLED, Example, Labels
from insightsee_ros.teaching.questions import QuestionRows, is_a_record

_MAX_UNLABELLED = 100  # enough to suggest what to label next, and few enough to cost only seconds
_SIGNATURE_SIDE = 256  # a large frame is thinned out to about this size, which is faster and gives the same groups
_SHOWN = 5


def labels_of(question: QuestionRows, settings: Settings, *, normal: str = "") -> Labels:
    """Raises InputError for rows that cannot be taught."""
    rows, left_out = _as_normal(question, normal) if normal else question.rows, question.left_out.copy()
    for item in rows:
        if len(item.pictures) > 1:
            raise InputError(
                f"{item.id} has {len(item.pictures)} pictures, and a classifier looks at one. Teach a question about "
                "each camera's picture."
            )
    if not (labelled := [row for row in rows if row.reference is not None]):
        raise InputError(
            "No row has a label. Fill in the column answer, or label with `insightsee review`."
            + " If the pictures show how things should be, add --normal."
            * (rows[0].kind is YES_NO and (question.needs_labels or not normal))
        )
    labelled = _as_choices(_as_readings(labelled), settings)
    kind, answers = _answers(labelled)
    labelled = [_with_answers(row, answers) for row in labelled] if answers else labelled
    name: LearnerName = "unusual" if normal else "classifier" if answers else "gauge"
    unlabelled = [row for row in rows if row.reference is None]
    left_out[UNLABELLED] = len(unlabelled)
    some = unlabelled[:: len(unlabelled) // _MAX_UNLABELLED + 1]
    away: dict[str, str] = {}
    both = list(_prepared([*labelled, *some], settings, name, away))
    prepared = [(example, setup) for example, setup in both if example.item.reference is not None]
    left_out[NOT_AT_THE_STATION] += len(labelled) - len(prepared)
    if not prepared:
        raise InputError(f"No labelled picture can be aligned to the station. {labelled[0].id}: {away[labelled[0].id]}")

    examples = [example for example, _ in prepared]
    same_picture = grouped(examples, lambda example: example.digest).values()
    by_agreement = grouped(same_picture, lambda same: len({example.label for example in same}) == 1)
    agreeing = by_agreement.get(True, [])
    left_out["same picture as another row"] = sum(len(same) - 1 for same in agreeing)
    return Labels(
        question=labelled[0].question,
        name=question.name,
        kind=kind,
        answers=answers,
        learner=name,
        normal=normal,
        setup=_common_setup([setup for _, setup in prepared], [example.item for example in examples]),
        examples=[min(same, key=lambda example: example.is_record) for same in agreeing],
        unlabelled=[example for example, _ in both if example.item.reference is None],
        contradictions=by_agreement.get(False, []),
        left_out=+left_out,
    )


def _as_normal(question: QuestionRows, normal: str) -> list[Item]:
    """A row without a label is normal. A record is not, because it may well show a change that the robot flagged."""
    for item in question.rows:
        if item.choices or (item.reference is not None and item.kind is not YES_NO):
            has = f"the choices {listed(item.choices)}" if item.choices else f"the label {item.reference!r}"
            raise InputError(
                f"--normal is for a question whose answers are yes and no, but {item.id} has {has}. "
                "Label the rows yes or no, or leave --normal out."
            )
    assumed = None if question.needs_labels else normal
    return [
        replace(item, kind=YES_NO, reference=item.reference or (None if is_a_record(item) else assumed))
        for item in question.rows
    ]


def _as_readings(rows: list[Item]) -> list[Item]:
    """A question such as "What does the gauge read?" is free text by its wording, but its labels show what it is."""
    numbers = [NUMBER.from_label(str(row.reference)) if row.kind.is_free_text else None for row in rows]
    if not all(numbers):
        return rows
    return [replace(row, kind=NUMBER, reference=number) for row, number in zip(rows, numbers, strict=True)]


def _as_choices(rows: list[Item], settings: Settings) -> list[Item]:
    """A named question may leave its choices to its labels, if those are a few answers that recur."""
    named = settings.questions.get(rows[0].name)
    same = grouped((str(row.reference) for row in rows), comparable).values()
    recur = sum(len(own) >= MIN_EXAMPLES for own in same) >= 2 and len(same) <= len(LETTERS)
    if not (named and named.kind == "auto" and recur and all(row.kind.is_free_text for row in rows)):
        return rows
    choices = tuple(sorted(Counter(own).most_common(1)[0][0] for own in same))
    return [replace(row, kind=CHOICE, choices=choices) for row in rows]


def _answers(rows: list[Item]) -> tuple[str, tuple[str, ...]]:
    """The kind and all possible answers. A folder of pictures may know fewer choices than the robot's records."""
    if any(item.kind is NUMBER for item in rows) and all(item.kind.name in ("number", "count") for item in rows):
        return NUMBER.name, ()
    for item in rows:
        if item.kind.name not in ("yes_no", "choice"):
            labels = list(dict.fromkeys(repr(row.reference) for row in rows))[:_SHOWN]
            raise InputError(
                f"{item.id} is a question of kind {item.kind.name}, with the label {item.reference!r}, but only "
                "yes_no, choice and a gauge's number can be taught. Correct that label, list the possible answers as "
                "choices, or set kind to number, in columns of those names or in the named question. "
                f"The labels include {', '.join(labels)}."
                + f" If {item.question!r} is a question's name, give --config."
                * (not item.name)
            )
    offered = [(row, row.kind.candidates(row.choices)) for row in rows]
    fullest, answers = max(offered, key=lambda pair: len(pair[1]))
    for row, own in offered:
        if not set(map(comparable, own)) <= set(map(comparable, answers)):
            raise InputError(
                f"{row.id} has the answers {list(own)}, but {fullest.id} has {list(answers)}. "
                "Give all rows the same choices."
            )
    return fullest.kind.name, answers


def _with_answers(row: Item, answers: tuple[str, ...]) -> Item:
    """The row, with its label spelled as in `answers`."""
    label = str(row.reference)
    same = [answer for answer in answers if comparable(answer) == comparable(label)]
    return replace(row, reference=label if label in same else same[0])


def _prepared(
    rows: list[Item], settings: Settings, learner: LearnerName, away: dict[str, str]
) -> Iterator[tuple[Example, Setup]]:
    """A row that is not at its station is left out, and the reason goes into `away`, by the row's id."""
    replay = CameraReplay(rows, settings, as_taught=lambda question, name: question)
    published, changed = dict[tuple[int, int], str](), dict[tuple[int, int], str]()
    for item in with_progress(rows, "Reading pictures"):
        try:
            frame = judged_frame(item, replay)
        except NotAtStation as reason:
            away[item.id] = str(reason)
            continue
        except Failure as failure:
            raise InputError(f"{item.id}: {failure}") from failure
        is_record, station = isinstance(picture := item.pictures[0], RecordedPicture), replay.station_of(item)
        if isinstance(picture, RecordedPicture) and (size := picture.frame_size):
            if picture.region != Roi() or (frame.width - frame.height) * (size[0] - size[1]) < 0:
                changed.setdefault(size, item.id)
        elif not (is_record or item.rois or station):
            published.setdefault((frame.width, frame.height), item.id)
        camera = replay.camera_of(item) if is_camera_known(item, settings) else None
        # Any other picture file without a region may have been cut out already.
        is_whole = item.bag or isinstance(picture, BagFrame) or item.name
        whole = Roi() if is_whole else None
        roi = None if is_record else item.rois[0] if item.rois else whole
        step = max(1, min(frame.width, frame.height) // _SIGNATURE_SIDE)
        cells = b"" if item.group or item.reference is None else scene_signature(frame.pixels[::step, ::step])
        yield (
            Example(item, learned_type(learner).shrunk(frame), fingerprint(frame.pixels), cells, is_record),
            Setup(
                rotation=camera.rotation if camera else None,
                rendering=frame.rendering,
                roi=roi,
                station=station.digest if station else None,
            ),
        )
    for size in published.keys() & changed.keys():
        raise InputError(
            f"{changed[size]} is a record that the node has cropped or turned, but {published[size]} is a whole frame "
            "as the camera published it. Give the node's --config, so that the frames get the same region and rotation."
        )


def _common_setup(setups: list[Setup], rows: list[Item]) -> Setup:
    for setup, row in zip(setups, rows, strict=True):
        if setup.rendering != setups[0].rendering:
            first, other = (own.rendering or "This is a photograph." for own in (setups[0], setup))
            raise InputError(
                f"The pictures are of two sorts. {rows[0].id}: {first} {row.id}: {other} "
                "Teach a classifier from one sort, sampled with the --content that the robot's camera has."
            )
    rotations, rois = {setup.rotation for setup in setups} - {None}, {setup.roi for setup in setups} - {None}
    return Setup(
        rotation=rotations.pop() if len(rotations) == 1 else None,
        rendering=setups[0].rendering,
        roi=rois.pop() if len(rois) == 1 else None,
        station=max(setup.station or "" for setup in setups) or None,
    )
