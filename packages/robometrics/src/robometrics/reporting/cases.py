"""Every sample of a result, or of a comparison, as the rows of one table."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from evalcore.tables import Cell, Table
from robometrics.comparison.pairing import SIDES, Pairing
from robometrics.errors import InputError
from robometrics.pooling.values import sample_noun
from robometrics.results import EvaluationResult, MetricResult, Samples
from robometrics.results.encoding import expect_object

Columns = list[tuple[str, Sequence[Cell]]]


def per_sample_metrics(result: EvaluationResult) -> list[MetricResult]:
    return [m for m in result.results if "values" in m.metadata] if result.samples else []


def run_failures(result: EvaluationResult) -> dict[str, str]:
    """Why each failed run of a SLAM benchmark failed."""
    stored = expect_object(result.metadata.get("slam", {}), "slam").get("failures", {})
    return {run: str(reason) for run, reason in expect_object(stored, "failures").items()}


def result_cases(result: EvaluationResult, titles: Mapping[str, str] | None = None) -> Table:
    """One row per sample, with its labels, its value of each metric, and why it failed."""
    return _table(_result_columns(result, titles or {}))


def comparison_cases(pairing: Pairing, titles: Mapping[str, str] | None = None) -> Table:
    """One row per pair, with both values and the worsening; if unpaired, one row per sample."""
    if pairing.rows is None:
        sides = [
            dict(_result_columns(r, titles or {})) for r in (pairing.baseline, pairing.candidate)
        ]
        first, second = ([side] * s.count for side, s in zip(SIDES, pairing.samples, strict=True))
        columns: Columns = [("system", first + second)]
        for title in sides[0] | sides[1]:
            before = sides[0].get(title, [None] * len(first))
            columns.append((title, [*before, *sides[1].get(title, [None] * len(second))]))
        return _table(columns)
    names = [pairing.sample_name(row) for row in range(len(pairing.rows))]
    columns = [(sample_noun(pairing.baseline), names), *_labels(pairing.samples[0])]
    shared = {metric.name for metric in per_sample_metrics(pairing.candidate)}
    for name in (m.name for m in per_sample_metrics(pairing.baseline) if m.name in shared):
        values = [*(side.values for side in pairing.values(name)), pairing.worsening(name)]
        for part, column in zip([*SIDES, "worsening"], values, strict=True):
            title = f"{titles[name]}: {part}" if titles else f"{name}_{part}"
            columns.append((title, _numbers(column.tolist())))
    return _table(columns)


def ordered(table: Table, importance: np.ndarray) -> Table:
    """The rows by falling importance."""
    order = np.argsort(-importance, kind="stable").tolist()
    return Table(table.header, [table.rows[row] for row in order])


def _result_columns(result: EvaluationResult, titles: Mapping[str, str]) -> Columns:
    samples, metrics = result.samples, per_sample_metrics(result)
    if samples is None:
        raise InputError("one trajectory has no table of cases; --cases needs a dataset or a log")
    errors = {row: text for m in metrics for row, text in result.sample_errors(m.name).items()}
    failures = run_failures(result)
    errors |= {
        row: failures[name] for row, name in enumerate(samples.ids or ()) if name in failures
    }
    columns: Columns = [(sample_noun(result), [*map(samples.name, range(samples.count))])]
    columns += _labels(samples)
    columns += [
        (titles.get(m.name, m.name), _numbers(result.sample_values(m.name))) for m in metrics
    ]
    if errors:
        columns.append(("error", [errors.get(row) for row in range(samples.count)]))
    return columns


def _labels(samples: Samples) -> Columns:
    groups = {} if samples.groups is None else {samples.group_unit: samples.groups}
    return list((groups | samples.slices).items())


def _numbers(values: Iterable[float]) -> list[Cell]:
    return [None if math.isnan(value) else value for value in values]


def _table(columns: Columns) -> Table:
    return Table([title for title, _ in columns], [*zip(*(c for _, c in columns), strict=True)])
