"""Reporting on stored runs, as `insightsee report` does. It needs neither a model nor the dataset."""

from collections.abc import Sequence
from pathlib import Path

from insightsee_ros.core import user_path
from insightsee_ros.evaluation.acceptance.acceptance import DONE, EXIT_CODES, Criteria
from insightsee_ros.evaluation.acceptance.gates import check_gates
from insightsee_ros.evaluation.gate_limits import GateLimits
from insightsee_ros.evaluation.report import terminal
from insightsee_ros.evaluation.report.agreement import agreement
from insightsee_ros.evaluation.report.browser import ShownRows
from insightsee_ros.evaluation.report.publish import write_page, write_summary
from insightsee_ros.evaluation.report.summary import summarise
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import by_strategy
from insightsee_ros.evaluation.scoring.baseline import Baseline, open_baseline
from insightsee_ros.evaluation.scoring.relabelling import relabel_for_comparison


def report(folders: Sequence[Path], limits: GateLimits, *, against: Path | None, out: Path | None) -> int:
    """Returns the exit code. Only gates that are given here decide it, and not those that the run has stored."""
    runs = [RunFolder.finished(folder) for folder in dict.fromkeys(folders)]
    *earlier, run = runs
    criteria = _criteria(limits, run, earlier)
    notes = [note for other in earlier if (note := relabel_for_comparison(other, run))]
    summary = summarise(runs, criteria)
    if against:
        summary["agreement"] = agreement(run, against)
    summary["warnings"] += notes
    page = out or run.folder / ("comparison.html" if earlier else "report.html")
    write_page(ShownRows(runs, summary["verdict"]), summary, page)
    if not (out or earlier):
        write_summary(run, summary)  # or it would contradict the report.html beside it
    terminal.show(summary, page)
    return EXIT_CODES[summary["verdict"]["result"]] if limits.gates() else DONE


def _criteria(limits: GateLimits, run: RunFolder, earlier: Sequence[RunFolder]) -> Criteria:
    """The baseline is that of `--baseline`, else the first of several runs, else that of the run's own `eval`."""
    other = open_baseline(user_path(limits.baseline), run.folder) if limits.baseline else next(iter(earlier), None)
    if other is None:
        baseline = Baseline.stored_in(run)
    elif limits.baseline or limits.max_broken is not None:
        baseline = Baseline.checked(other, run, by_strategy(run.rows.values()))
    else:
        baseline = Baseline.of(other, run)
    if baseline:
        baseline.reuse_scores(run)
    if not (limits.gates() or earlier):
        return Criteria(GateLimits(**run.manifest.get("gates", {})), baseline)
    if run.is_complete:
        check_gates(limits, list(run.rows.values()), has_baseline=baseline is not None)
    return Criteria(limits, baseline)
