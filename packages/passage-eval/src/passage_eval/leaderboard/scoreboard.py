"""A leaderboard as ranked tables, one for each cohort."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from evalcore.tables import Table, markdown_text
from passage_eval.errors import InputError
from passage_eval.leaderboard.entries import COHORT_COLUMNS, Root, Row, load_leaderboard
from passage_eval.records import DEFAULT_RESULTS_ROOT
from passage_eval.reporting.tables import number
from passage_eval.scoring.metrics import PRIMARY_METRICS

_LATENCY = "latency_e2e_ms_p50"
_METHOD_COLUMNS = ("method_name", "decoder_variant", "edge_accelerator", "dtype")
_HIGHER_IS_BETTER = {name: higher for name, _, higher in PRIMARY_METRICS} | {_LATENCY: False}


def scoreboard_markdown(
    root: Root = DEFAULT_RESULTS_ROOT, *, metric: str = "cost_regret_median"
) -> str:
    """Markdown tables of each method's means over its seeds, best first by `metric`."""
    boards = scoreboards(load_leaderboard(root), metric)
    return "\n\n".join(f"{markdown_text(title)}\n\n{table.markdown()}" for title, table in boards)


def scoreboards(rows: Sequence[Row], metric: str) -> list[tuple[str, Table]]:
    if metric not in _HIGHER_IS_BETTER:
        raise InputError(f"unknown metric {metric!r}; use one of {', '.join(_HIGHER_IS_BETTER)}")
    # Latencies that were measured in different ways are never ranked against each other.
    columns = (*COHORT_COLUMNS, "latency_label") if metric == _LATENCY else COHORT_COLUMNS
    return [(_title(cohort[0]), _ranking(cohort, metric)) for cohort in _grouped(rows, columns)]


def _ranking(rows: list[Row], metric: str) -> Table:
    def rank(seeds: list[Row]) -> float:
        value = _mean(seeds, metric)
        return math.inf if value is None else -value if _HIGHER_IS_BETTER[metric] else value

    lines = [
        [
            _method(seeds[0]),
            str(sum(row["seed"] is not None for row in seeds) or "none"),
            *(number(_mean(seeds, name)) for name in _HIGHER_IS_BETTER),
            "; ".join(sorted({row["latency_label"] or "-" for row in seeds})),
        ]
        for seeds in sorted(_grouped(rows, _METHOD_COLUMNS), key=rank)
    ]
    return Table(["method", "seeds", *_HIGHER_IS_BETTER, "latency is"], lines)


def _grouped(rows: Iterable[Row], columns: Sequence[str]) -> list[list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return list(groups.values())


def _mean(seeds: list[Row], column: str) -> float | None:
    values = [row[column] for row in seeds]
    return None if None in values else fmean(values)


def _method(row: Row) -> str:
    details = [
        row[name] for name in _METHOD_COLUMNS[1:] if row[name] not in (None, "default", "fp32")
    ]
    return f"{row['method_name']} ({', '.join(details)})" if details else str(row["method_name"])


def _title(row: Row) -> str:
    cohort = f", cohort {row['cohort_id'][:12]}" if row["cohort_id"] else ""
    return (
        f"Unofficial: {row['n_samples']:,} tasks ({row['resolution']}x{row['resolution']}, "
        f"{row['split']}, {row['cost_model']}, {row['task_variant']}{cohort})"
    )
