"""Several submissions in one table for a paper."""

from collections.abc import Mapping
from typing import NamedTuple

from evalcore.schemas import PairedComparison
from evalcore.tables import Cell, Table, p_value_text
from sospa_eval.pooling.scores import pooling_of
from sospa_eval.records.results import Evaluation
from sospa_eval.records.settings import metric_of
from sospa_eval.reporting.tables import method_text, verdict_text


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
    better = "higher" if metric_of(evaluation.settings).higher_is_better else "lower"
    text = f"{method_text(evaluation)}; {better} is better."
    for difference in [row.comparison.difference for row in rows if row.comparison][:1]:
        text += (
            f" Differences from the baseline have {difference.confidence * 100:g}% intervals from "
            f"resampling {difference.n_units} {difference.unit}s; p is Holm-corrected."
        )
    return text


def as_markdown(rows: list[Standing], note: str) -> str:
    return f"{_table(rows).markdown()}\n\n{note}"


def as_latex(rows: list[Standing], note: str) -> str:
    return rf"% Needs \usepackage{{booktabs}}. {note}" + f"\n{_table(rows).latex()}"


def as_csv(rows: list[Standing]) -> str:
    """Numbers in full, each in a cell of its own."""
    cells = []
    for name, scores, comparison in rows:
        judged: list[Cell] = ["", "", "", "", "baseline"]
        if comparison:
            change = comparison.difference
            judged = [change.value, change.low, change.high, comparison.p_adjusted]
            judged.append(verdict_text(comparison))
        cells.append([name, *scores.values(), *judged])
    header = ["submission", *rows[0].scores, "difference", "low", "high", "p_holm", "verdict"]
    return Table(header, cells).csv()


def _columns(evaluation: Evaluation) -> dict[str, float]:
    settings, scores = evaluation.settings, evaluation.scores()
    mean = settings.mean_name
    return {
        **{name: scores[name][pooling_of(settings).keys[0]] for name in settings.class_ids},
        **{f"{mean} {band}": each[mean] for band, each in evaluation.band_scores().items()},
        mean: scores[mean],
    }


def _table(rows: list[Standing]) -> Table:
    cells = []
    for name, scores, comparison in rows:
        judged = ["", "", "baseline"]
        if comparison:
            p_value = p_value_text(comparison.p_adjusted)
            judged = [comparison.difference.text("+.4f"), p_value, verdict_text(comparison)]
        cells.append([name, *(f"{value:.4f}" for value in scores.values()), *judged])
    header = ["submission", *rows[0].scores, "difference", "p (Holm)", "verdict"]
    return Table(header, cells, right=range(1, len(header) - 1))
