"""From normal pictures to a file that notices what is unusual."""

from collections.abc import Sequence

import numpy as np

from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual
from insightsee_ros.answerers.taught.unusual.limits import Limits
from insightsee_ros.answerers.taught.unusual.patches import no_larger_than
from insightsee_ros.answerers.taught.unusual.unusual import MOST_PATCHES, UnusualDescription
from insightsee_ros.core import Frame
from insightsee_ros.teaching.examples import MIN_EXAMPLES, MIN_GROUPS, Example, Labels
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import FOLDS, groups_of
from insightsee_ros.teaching.motion import moving_view
from insightsee_ros.teaching.summary import SuspectLabel, Taught
from insightsee_ros.teaching.unusual.copies import retaken, with_an_object
from insightsee_ros.teaching.unusual.limits import choose_limits
from insightsee_ros.teaching.unusual.scene import LearnedScene, common_grid, copies, encoded, learn_scene
from insightsee_ros.teaching.unusual.summary import Outcomes, UnusualSummary

_MAX_BYTES = 6_000_000
_ENOUGH_PICTURES, _ENOUGH_GROUPS = 20, 4
_MAX_UNSEEN = 0.1
_UNNOTICED = "It passes as normal. If it does show a change, choose a tighter region (rois), so that this is larger."
_VARIED = (
    "The normal pictures differ too much from each other. Check that they all show one view, choose a region (rois) "
    "without the parts that always change, and add pictures in each kind of light from two groups or more."
)


def shrunk(frame: Frame) -> Frame:
    return no_larger_than(frame, MOST_PATCHES)


def teach(labels: Labels) -> Taught:
    normal = [example for example in labels.examples if example.item.reference == labels.normal]
    changed = [example for example in labels.examples if example.item.reference != labels.normal]
    found = groups_of([*normal, *changed])
    summary = UnusualSummary.of(labels, groups=len(set(found.independent)))
    summary.normal = labels.normal
    if len(normal) < MIN_EXAMPLES:
        summary.refusal = (
            f"There are too few normal pictures: {len(normal)} different ones, and it takes {MIN_EXAMPLES} to see how "
            f"much they vary. Add more. {_ENOUGH_PICTURES} or more, from several days, are better."
        )
        return Taught(summary, b"")
    groups = _held_out_together(normal, found.held_out_together[: len(normal)])
    _advise_on_groups(summary, len(normal), len(set(found.independent[: len(normal)])))

    cache, grid = FeatureCache(), common_grid(normal, MOST_PATCHES)
    pictures, drawn = encoded(normal, groups, grid, cache), copies(with_an_object, normal, groups, grid, cache)
    if not any(own.patches.visible.any() for own in pictures):
        summary.refusal = "The region is out of view in every normal picture. Choose another region (rois)."
        return Taught(summary, b"")
    trials = [*drawn, *encoded(changed, found.held_out_together[len(normal) :], grid, cache)]
    scene = learn_scene(pictures, copies(retaken, normal, groups, grid, cache), max_bytes=_MAX_BYTES, trials=trials)
    usual = _passing(scene, [scene.difference(own.patches) for own in pictures])
    of_normal, of_trials = scene.held_out[: len(normal)], scene.held_out[len(normal) :]
    of_drawn, of_changed = of_trials[: len(drawn)], of_trials[len(drawn) :]
    limits = choose_limits(usual, is_steady=scene.is_steady, drawn=of_drawn, labelled=of_changed)

    def outcomes(differences: Sequence[Difference]) -> Outcomes:
        return Outcomes.of([limits.outcome(own) for own in differences])

    counted = [index for index, own in enumerate(pictures) if own.sets_limits]
    summary.max_normal, summary.min_flagged = limits.max_normal, limits.min_flagged
    summary.held_out_groups = len({groups[index] for index in counted})
    summary.normal_pictures = outcomes([of_normal[index] for index in counted])
    summary.drawn_objects, summary.labelled_changes = outcomes(of_drawn), outcomes(of_changed)
    summary.suspect_labels += _odd_ones([(normal[index], of_normal[index]) for index in counted], limits)
    summary.suspect_labels += [
        SuspectLabel(row=example.item.id, label=str(example.item.reference), reason=_UNNOTICED)
        for example, own in zip(changed, of_changed, strict=True)
        if limits.outcome(own) == "passed"
    ]
    _warn_of_weakness(summary, labels, unseen=1 - float(scene.bank.scales.any(axis=2).mean()))
    if summary.refusal:
        return Taught(summary, b"")
    ratio = float(np.median([example.frame.width / example.frame.height for example in normal]))
    own = {"aspect_ratio": ratio, "limits": limits}
    return Taught(summary, labels.file(UnusualDescription, scene.bank.arrays(), groups=summary.groups, **own))


def _held_out_together(normal: Sequence[Example], groups: list[str]) -> list[str]:
    """Pictures that are all of one group are cut into consecutive parts. Records cannot stand in for a second one."""
    sampled = [index for index, example in enumerate(normal) if not example.is_record]
    counted = sampled if len(sampled) >= MIN_EXAMPLES else range(len(normal))
    if len({groups[index] for index in counted}) >= MIN_GROUPS:
        return groups
    parts = {index: f"{groups[index]}, part {place * FOLDS // len(counted)}" for place, index in enumerate(counted)}
    return [parts.get(index, group) for index, group in enumerate(groups)]


def _advise_on_groups(summary: UnusualSummary, pictures: int, groups: int) -> None:
    if groups == 1:
        summary.warnings.append(
            "The normal pictures are all of one group, or near-identical, so they were tested against each other. "
            "The limits allow for noise, exposure and a tremble, but say nothing about another day."
        )
    if pictures < _ENOUGH_PICTURES or groups < _ENOUGH_GROUPS:
        summary.label_next.append(
            f"Add normal pictures from other days, and in every kind of light. Aim at {_ENOUGH_PICTURES} or more, "
            f"in at least {_ENOUGH_GROUPS} groups."
        )


def _passing(scene: LearnedScene, taught: Sequence[Difference]) -> Usual:
    """Every taught picture must pass, even if the pictures are so varied that the bank cannot keep all their looks."""
    worst = {name: max(getattr(own, name) for own in (scene.usual, *taught)) for name in ("spot", "area", "level")}
    return scene.usual.model_copy(update=worst)


def _odd_ones(tested: list[tuple[Example, Difference]], limits: Limits) -> list[SuspectLabel]:
    suspects = []
    for example, own in sorted(tested, key=lambda pair: -pair[1].score(limits.usual)):
        if limits.outcome(own) == "flagged":
            left, top, right, bottom = limits.boxes(own)[0]
            reason = (
                f"It differs from the other groups {(left + right) / 2:.0%} from the left and {(top + bottom) / 2:.0%} "
                "from the top. If that is not normal, such as a passer-by, remove the picture, or the same will pass."
            )
            suspects.append(SuspectLabel(row=example.item.id, label=str(example.item.reference), reason=reason))
    return suspects


def _warn_of_weakness(summary: UnusualSummary, labels: Labels, *, unseen: float) -> None:
    drawn, moves = summary.drawn_objects, moving_view(labels)
    missed = f"{drawn.passed} of {drawn.total} small boxes that were drawn into the pictures passed as normal."
    if drawn.passed > drawn.total / 2 and not drawn.flagged and not summary.labelled_changes.flagged:
        summary.refusal = f"Changes would go unnoticed: {missed} {moves or _VARIED}"
    elif drawn.passed > drawn.total / 4:
        summary.warnings.append(f"Small changes will go unnoticed: {missed} {moves or _VARIED}")
    elif moves:
        summary.warnings.append(f"A thing that has moved or gone can be missed. {moves}")
    if unseen > _MAX_UNSEEN:
        summary.warnings.append(
            f"{unseen:.0%} of the picture is out of view in every normal picture, so nothing is noticed there. Add "
            "pictures that show it, or choose a region (rois) without it."
        )
