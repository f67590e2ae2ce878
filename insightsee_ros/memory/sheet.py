"""`insightsee search --out`: the pictures that were found, and a sheet for their labels, as `sample` writes them."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

from insightsee_ros.common.private import make_private_folder
from insightsee_ros.core.locating import Search
from insightsee_ros.data.bags.sampling import save_picture, write_sheet
from insightsee_ros.data.datasets.formats.table import as_text_cell
from insightsee_ros.memory.checks import question_about
from insightsee_ros.memory.search import Searched
from insightsee_ros.memory.source import decoded


def write_matches(searched: Searched, out: Path) -> None:
    """A new folder is private, because the pictures may come from a memory or from records."""
    assert searched.request
    request, rows = searched.request, []
    is_words = isinstance(request.question, Search)
    question = question_about(searched.decision.question) if is_words else request.name or request.task.question
    choices = {"choices": json.dumps(request.task.candidates, ensure_ascii=False)} if request.question.choices else {}
    make_private_folder(out / "images")
    with ExitStack() as undo:
        for number, (match, found) in enumerate(zip(searched.decision.matches, searched.found, strict=True), 1):
            name = f"{number:03d}-{re.sub(r'[^A-Za-z0-9]+', '_', Path(match.image or match.source).stem)[:100]}"
            save_picture(name, decoded(found.picture or found.source.picture(found.frame), found.frame), out, undo)
            row = {"id": name, "image": f"images/{name}.png", "question": as_text_cell(question), **choices}
            time = "" if match.time is None else f"{match.time:.3f}"
            rows.append(row | {"answer": "", "found_in": as_text_cell(match.image or match.source), "found_at": time})
        write_sheet(rows, list(rows[0]), out)
        undo.pop_all()
