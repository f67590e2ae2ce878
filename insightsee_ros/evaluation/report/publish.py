"""Writing summary.json and report.html. The HTML report is a single file that opens offline."""

import json
from pathlib import Path
from typing import Any

import jinja2

from insightsee_ros.data.datasets.dataset import Dataset
from insightsee_ros.data.output_files import check_report_path, check_summary_path, write_atomically
from insightsee_ros.evaluation.acceptance.acceptance import Criteria
from insightsee_ros.evaluation.acceptance.changes import CHANGES
from insightsee_ros.evaluation.acceptance.figures import MAX_ANSWERS
from insightsee_ros.evaluation.report import acceptance_tables
from insightsee_ros.evaluation.report.boxes import outlines
from insightsee_ros.evaluation.report.browser import MAX_CHANGES, ShownRows, remarks, timelines
from insightsee_ros.evaluation.report.summary import summarise
from insightsee_ros.evaluation.report.tables import tables
from insightsee_ros.evaluation.report.thumbnails import PicturesOf, encoded_thumbnails, save_thumbnails
from insightsee_ros.evaluation.results.groups import save_signatures
from insightsee_ros.evaluation.results.run_folder import RunFolder


def publish(run: RunFolder, dataset: Dataset, pictures_of: PicturesOf, criteria: Criteria) -> dict[str, Any]:
    """Write both files at the end of a run. Also save signatures and thumbnails, which replace the dataset later."""
    save_signatures(run, dataset)
    summary = summarise([run], criteria)
    write_summary(run, summary)
    shown = ShownRows([run], summary["verdict"])
    save_thumbnails(run, dataset, pictures_of, shown.pictures)
    write_page(shown, summary, run.folder / "report.html")
    return summary


def write_summary(run: RunFolder, summary: dict[str, Any]) -> None:
    check_summary_path(run.folder / "summary.json")
    write_atomically(run.folder / "summary.json", json.dumps(summary, indent=1))


def write_page(shown: ShownRows, summary: dict[str, Any], path: Path) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("page"))
    jinja = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    page = jinja.get_template("page.html.j2").render(
        summary=summary,
        words=acceptance_tables,
        changes=CHANGES,
        outlines=outlines,
        remarks=remarks,
        gallery_rows=shown.gallery,
        anchors={(entry.column, entry.row.key): f"row-{index}" for index, entry in enumerate(shown.entries)},
        max_changes=MAX_CHANGES,
        max_answers=MAX_ANSWERS,
        tables=tables(summary),
        timelines=list(timelines(shown.runs)),
        entries=[(entry, entry.run.full_row(entry.row.key)) for entry in shown.entries],
        total=sum(len(run.rows) for run in shown.runs),
        thumbnails=encoded_thumbnails(shown.runs, shown.pictures),
    )
    check_report_path(path)
    write_atomically(path.resolve(), page)  # a symbolic link to an earlier report stays
