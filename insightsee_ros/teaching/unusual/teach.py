"""From normal pictures to a file that notices what is unusual."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual
from insightsee_ros.answerers.taught.unusual.limits import Limits
from insightsee_ros.answerers.taught.unusual.unusual import MOST_PATCHES, UnusualDescription
from insightsee_ros.teaching.examples import MIN_EXAMPLES, MIN_GROUPS, Example, Labels, are_counted
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import cut_into_parts, groups_of
from insightsee_ros.teaching.motion import moving_view
from insightsee_ros.teaching.summary import Taught
from insightsee_ros.teaching.unusual.limits import choose_limits
from insightsee_ros.teaching.unusual.scene import LearnedScene, Picture, common_grid, encoded, learn_scene
from insightsee_ros.teaching.unusual.summary import Outcomes, UnusualSummary

_MAX_BYTES = 6_000_000
_ENOUGH_PICTURES, _ENOUGH_GROUPS = 20, 4
_MAX_UNSEEN = 0.1
_UNNOTICED = "It passes as normal. If it does show a change, choose a tighter region (rois), so that this is larger."
_VARIED = (
    "The normal pictures differ too much from each other. Check that they all show one view, choose a region (rois) "
    "without the parts that always change, and add pictures in each kind of light from two groups or more."
)


def teach(labels: Labels) -> Taught:
    normal = [example for example in labels.examples if example.label == labels.normal]
    changed = [example for example in labels.examples if example.label != labels.normal]
    found = groups_of([*normal, *changed])
    summary = UnusualSummary.of(labels, groups=len(set(found.independent)))
    summary.normal = labels.normal
    if len(normal) < MIN_EXAMPLES:
        summary.refusal = (
            f"There are too few normal pictures: {len(normal)} different ones, and it takes {MIN_EXAMPLES} to see how "
            f"much they vary. Add more. {_ENOUGH_PICTURES} or more, from several days, are better."
        )
        return Taught(summary)
    groups, counted = found.held_out_together[: len(normal)], np.flatnonzero(are_counted(normal)).tolist()
    if len({groups[index] for index in counted}) < MIN_GROUPS:  # records cannot stand in for a second group
        groups = cut_into_parts(groups, counted)
    _advise_on_groups(summary, len(normal), len(set(found.independent[: len(normal)])))

    cache, grid = FeatureCache(), common_grid(normal, MOST_PATCHES)
    pictures = encoded(normal, groups, grid, cache)
    if not any(own.patches.visible.any() for own in pictures):
        summary.refusal = "The region is out of view in every normal picture. Choose another region (rois)."
        return Taught(summary)
    others = encoded(changed, found.held_out_together[len(normal) :], grid, cache)
    scene = learn_scene(pictures, others, cache, max_bytes=_MAX_BYTES)
    usual = _passing(scene, pictures)
    limits = choose_limits(usual, is_steady=scene.is_steady, drawn=scene.of_drawn, labelled=scene.of_others)

    def outcomes(differences: Iterable[Difference]) -> Outcomes:
        return Outcomes.model_validate(Counter(map(limits.outcome, differences)))

    summary.max_normal, summary.min_flagged = limits.max_normal, limits.min_flagged
    summary.held_out_groups = len({groups[index] for index in counted})
    summary.normal_pictures = outcomes(scene.of_pictures[index] for index in counted)
    summary.drawn_objects, summary.labelled_changes = outcomes(scene.of_drawn), outcomes(scene.of_others)
    _suspect_odd_ones(summary, [(normal[index], scene.of_pictures[index]) for index in counted], limits)
    for example, difference in zip(changed, scene.of_others, strict=True):
        if limits.outcome(difference) == "passed":
            summary.suspect(example, _UNNOTICED)
    _warn_of_weakness(summary, labels, unseen=1 - float(scene.bank.scales.any(axis=2).mean()))
    if summary.refusal:
        return Taught(summary)
    ratio = float(np.median([example.frame.width / example.frame.height for example in normal]))
    own = {"aspect_ratio": ratio, "limits": limits}
    return Taught(summary, labels.file(UnusualDescription, scene.bank.arrays(), groups=summary.groups, **own))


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


def _passing(scene: LearnedScene, pictures: list[Picture]) -> Usual:
    """Every taught picture must pass, even if the pictures are so varied that the bank cannot keep all their looks."""
    taught = [Difference.of(own, scene.bank.distances(own), scene.usual.median_level) for *_, own in pictures]
    worst = {name: max(getattr(own, name) for own in (scene.usual, *taught)) for name in ("spot", "area", "level")}
    return scene.usual.model_copy(update=worst)


def _suspect_odd_ones(summary: UnusualSummary, tested: list[tuple[Example, Difference]], limits: Limits) -> None:
    for example, own in sorted(tested, key=lambda pair: -pair[1].score(limits.usual)):
        if limits.outcome(own) == "flagged":
            left, top, right, bottom = limits.boxes(own)[0]
            reason = (
                f"It differs from the other groups {(left + right) / 2:.0%} from the left and {(top + bottom) / 2:.0%} "
                "from the top. If that is not normal, such as a passer-by, remove the picture, or the same will pass."
            )
            summary.suspect(example, reason)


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
