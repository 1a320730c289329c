"""Several submissions in one table for a paper."""

import csv
import io
from collections.abc import Mapping
from typing import NamedTuple

from evalcore.schemas import PairedComparison
from sospa_eval.pooling.scores import headline_key
from sospa_eval.reporting import escaping
from sospa_eval.reporting.tables import Table, method_text, verdict_text
from sospa_eval.results import Evaluation


class Standing(NamedTuple):
    """One submission's scores by column title, and its comparison unless it is the baseline."""

    name: str
    scores: dict[str, float]
    comparison: PairedComparison | None


def standings(
    evaluations: Mapping[str, Evaluation], comparisons: Mapping[str, PairedComparison]
) -> list[Standing]:
    return [
        Standing(name, _columns(evaluation), comparisons.get(name))
        for name, evaluation in evaluations.items()
    ]


def caption(rows: list[Standing], evaluation: Evaluation) -> str:
    better = "lower" if evaluation.settings.metric == "sospa" else "higher"
    text = f"{method_text(evaluation)}; {better} is better."
    for difference in [row.comparison.difference for row in rows if row.comparison][:1]:
        text += (
            f" Differences from the baseline have {difference.confidence * 100:g}% intervals from "
            f"resampling {difference.n_units} {difference.unit}s; p is Holm-corrected."
        )
    return text


def as_markdown(rows: list[Standing], note: str) -> str:
    header, cells = _table(rows)
    lines = [
        [escaping.markdown(title) for title in header],
        ["---", *["---:"] * (len(header) - 2), "---"],
        *([escaping.markdown(name), *values] for name, *values in cells),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{note}\n"


def as_latex(rows: list[Standing], note: str) -> str:
    header, cells = _table(rows)
    body = [
        [escaping.latex(name), *values[:-3], _math(values[-3]), *values[-2:]]
        for name, *values in cells
    ]
    lines = [
        rf"% Needs \usepackage{{booktabs}}. {note}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 2)}l}}",
        r"\toprule",
        " & ".join(map(escaping.latex, header)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(rows: list[Standing]) -> str:
    """Numbers in full, each in a cell of its own."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    titles = map(escaping.spreadsheet, rows[0].scores)
    writer.writerow(["submission", *titles, "difference", "low", "high", "p_holm", "verdict"])
    for name, scores, comparison in rows:
        judged: list[object] = ["", "", "", "", "baseline"]
        if comparison:
            change = comparison.difference
            judged = [change.value, change.low, change.high, comparison.p_adjusted]
            judged.append(verdict_text(comparison))
        writer.writerow([escaping.spreadsheet(name), *scores.values(), *judged])
    return text.getvalue()


def _columns(evaluation: Evaluation) -> dict[str, float]:
    settings, scores = evaluation.settings, evaluation.scores()
    mean = settings.mean_name
    return {
        **{name: scores[name][headline_key(settings)] for name in settings.class_ids},
        **{f"{mean} {band}": each[mean] for band, each in evaluation.band_scores().items()},
        mean: scores[mean],
    }


def _table(rows: list[Standing]) -> Table:
    cells = []
    for name, scores, comparison in rows:
        judged = ["", "", "baseline"]
        if comparison:
            p_value = "-" if comparison.p_adjusted is None else f"{comparison.p_adjusted:.4f}"
            judged = [comparison.difference.text("+.4f"), p_value, verdict_text(comparison)]
        cells.append([name, *(f"{value:.4f}" for value in scores.values()), *judged])
    return Table(["submission", *rows[0].scores, "difference", "p (Holm)", "verdict"], cells)


def _math(difference: str) -> str:
    return "$" + difference.replace(" [", r"\ [") + "$" if difference else ""
