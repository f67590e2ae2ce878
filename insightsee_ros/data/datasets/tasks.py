"""Joining a dataset's items into tasks, choosing among the tasks, and putting them in the order of asking."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from insightsee_ros.core import InputError
from insightsee_ros.data.bags.bag import BagFrame
from insightsee_ros.data.datasets.formats.seed_bench import dimension_name
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.rows.raw_row import folded


def group_into_tasks(items: list[Item]) -> list[list[Item]]:
    children = defaultdict(list)
    for item in items:
        children[item.parent].append(item)
    tasks = [[first] for first in children.pop("", [])]
    for task in tasks:
        for item in task:  # breadth-first: the list grows during the loop, so a parent comes before its children
            if item.targets and item.id in children:
                raise InputError(f"{children[item.id][0].id}: its parent {item.id!r} has a target, and no answer.")
            task.extend(children.pop(item.id, ()))
    for parent, (child, *_) in children.items():  # any item that is still here belongs to no task
        raise InputError(f"{child.id}: its parent {parent!r} does not exist, is a time range, or is part of a cycle.")
    return tasks


def filter_by_dimension(tasks: list[list[Item]], names: Sequence[str]) -> list[list[Item]]:
    known = dict.fromkeys(task[0].dimension for task in tasks)
    wanted = {folded(dimension_name(name)) for name in names}
    if unknown := wanted - set(map(folded, known)):
        raise InputError(f"the dataset has no dimension {min(unknown)!r}. Its dimensions: {', '.join(known)}.")
    return [task for task in tasks if not wanted or folded(task[0].dimension) in wanted]


def stratified_sample(tasks: list[list[Item]], size: int, *, seed: int) -> list[list[Item]]:
    """Draw equally from each dimension. When a dimension runs out of tasks, the others fill the sample.

    The result depends only on the ids and the seed, and not on the file's order, the model or the Python version.
    """
    by_dimension = defaultdict(list)
    for task in sorted(tasks, key=lambda task: hashlib.sha256(f"{seed} {task[0].id}".encode()).digest()):
        by_dimension[task[0].dimension].append(task[0].id)
    round_robin = chain.from_iterable(zip_longest(*by_dimension.values()))
    drawn = set(islice((task_id for task_id in round_robin if task_id is not None), size))
    return [task for task in tasks if task[0].id in drawn]


def in_reading_order(tasks: list[list[Item]]) -> list[list[Item]]:
    """Sort by picture, so that the model server encodes each picture only once and a bag is read in one pass."""
    first_seen: dict[object, int] = {}

    def place(task: list[Item]) -> tuple[int, int]:
        picture = task[0].pictures[0]
        if isinstance(picture, BagFrame):
            return first_seen.setdefault((picture.bag, picture.topic), len(first_seen)), picture.received_ns
        return first_seen.setdefault(picture.digest, len(first_seen)), 0

    return sorted(tasks, key=place)
