"""Results as plain text."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import rich.box
import rich.console
import rich.table
from rich.text import Text

from sospa_eval.analysis import Analysis, middle_threshold
from sospa_eval.comparison import Comparison
from sospa_eval.reporting import tables
from sospa_eval.reporting.escaping import printable
from sospa_eval.results import Evaluation
from sospa_eval.settings import Settings


def score_text(scores: Mapping[str, Any], settings: Settings) -> str:
    """What the original evaluator prints."""
    if settings.metric == "sospa":
        cost, loc = scores["mPLD"], np.mean([scores[key]["PLD_loc"] for key in settings.class_ids])
        mean = f"PLD (SOSPA-based) cost,loc,card = {cost:.3f}, {loc:.3f}, {cost - loc:z.3f}"
    else:
        mean = f"mAP = {scores['mAP']:.4f}"
    return f"{_grid(tables.score_table(scores, settings))}\n{mean}"


def evaluation_text(evaluation: Evaluation, analysis: Analysis) -> str:
    settings = evaluation.settings
    sections = {
        tables.interval_text(analysis.mean): tables.interval_table(analysis, settings),
        "PLD by cause": tables.parts_table(analysis),
        "Score cut-offs with the highest F1": tables.cutoff_table(
            analysis, [middle_threshold(settings)]
        ),
        f"Worst scenes, {tables.worst_text(settings)}": tables.worst_table(analysis),
    }
    return "\n\n".join(
        [
            score_text(evaluation.scores(), settings),
            *(f"{title}\n{_grid(table)}" for title, table in sections.items() if table.rows),
            f"{tables.method_text(evaluation)}\n{tables.coverage_text(evaluation)}",
        ]
    )


def comparison_text(comparison: Comparison, baseline: str, candidate: str) -> str:
    mean = comparison.mean
    return "\n".join(
        [
            _grid(tables.comparison_table([mean, *comparison.details])),
            f"Candidate minus baseline; {'higher' if mean.higher_is_better else 'lower'} is "
            "better. Below the first row, p is Holm-corrected.",
            tables.interval_text(mean.difference),
            printable(mean.sentence(baseline, candidate)),
        ]
    )


def _grid(table: tables.Table) -> str:
    grid = rich.table.Table(box=rich.box.ASCII2)
    for index, title in enumerate(table.header):
        grid.add_column(Text(printable(title)), justify="right" if index else "left")
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    # Wider than any terminal: a wrapped or shortened number would be a wrong one.
    rich.console.Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(
        grid
    )
    return text.getvalue().rstrip("\n")
