"""The tables that the terminal, Markdown and HTML all show."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from evalcore.schemas import Estimate
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.results import ComparisonResult, EvaluationResult
from robometrics.results.escaping import printable
from robometrics.results.text import markdown_table, number

_METHODS = {"student_t": "Student-t", "wilson": "Wilson", "percentile_bootstrap": "bootstrap"}


@dataclass(frozen=True)
class Table:
    """Unescaped cells; `right` numbers the columns that hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Collection[int] = ()

    def markdown(self) -> str:
        return markdown_table(self.header, self.rows, right=self.right)

    def text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligns = [">" if column in self.right else "<" for column in range(len(widths))]
        return "\n".join(
            "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, aligns, widths, strict=True)).rstrip()
            for row in lines
        )

    def without_empty_columns(self) -> "Table":
        kept = [n for n in range(len(self.header)) if n == 0 or any(row[n] for row in self.rows)]
        return Table(
            [self.header[n] for n in kept],
            [[row[n] for n in kept] for row in self.rows],
            [kept.index(n) for n in self.right if n in kept],
        )


def score_table(result: EvaluationResult, intervals: Mapping[str, Estimate]) -> Table:
    rows = [
        [
            metric.name,
            number(metric.value),
            _bounds(intervals.get(metric.name)),
            metric.unit,
            number(metric.threshold),
            _status(metric.passed) or ("ERROR" if metric.error else ""),
        ]
        for metric in result.results
    ]
    header = ["Metric", "Value", "Interval", "Unit", "Threshold", "Status"]
    return Table(header, rows, right=(1, 2, 4)).without_empty_columns()


def interval_note(intervals: Mapping[str, Estimate]) -> str:
    """How the intervals of a score table were made."""
    kinds = dict.fromkeys(
        f"{e.confidence * 100:.4g}% {_METHODS.get(e.method, e.method)} over {e.n_units} {e.unit}s"
        for e in intervals.values()
        if e.low is not None
    )
    cautions = dict.fromkeys(warning for e in intervals.values() for warning in e.warnings)
    return f"Intervals: {'; '.join([*kinds, *cautions])}." if kinds or cautions else ""


def plain_table(
    comparison: ComparisonResult, gated: Collection[str], failures: Collection[str]
) -> Table:
    rows = [
        [
            row.name,
            *map(number, (row.value_a, row.value_b, row.delta)),
            row.winner,
            _status(row.name not in failures if row.name in gated else None),
        ]
        for row in comparison.comparisons
    ]
    return Table(["Metric", "A", "B", "Delta", "Winner", "Gate"], rows, right=(1, 2, 3))


def paired_table(paired: PairedResult) -> Table:
    header = [
        "Metric",
        "Baseline",
        "Candidate",
        "Worsening",
        f"{paired.confidence * 100:.4g}% interval",
    ]
    header += ["Tolerance", "p", "Outcome", "Gate"]
    return Table(header, [_check_row(check) for check in paired.checks], right=range(1, 7))


def regression_table(paired: PairedResult) -> Table:
    rows = [
        [r.metric, r.sample, *(_short(v, "inf") for v in (r.baseline, r.candidate, r.worsening))]
        for r in paired.regressions
    ]
    return Table(["Metric", "Sample", "Baseline", "Candidate", "Worsening"], rows, right=(2, 3, 4))


def outcome_words(outcome: Outcome) -> str:
    return outcome.value.replace("_", " ")


def _check_row(check: Check) -> list[str]:
    return [
        check.name,
        _short(check.baseline),
        _short(check.candidate),
        _short(check.worsening.value if check.worsening else None),
        _bounds(check.worsening),
        number(check.tolerance) if check.gated else "",
        ""
        if check.p_value is None
        else "<0.001"
        if check.p_value < 0.001
        else f"{check.p_value:.3f}",
        outcome_words(check.outcome),
        _status(not check.failures if check.gated else None),
    ]


def _short(value: float | None, otherwise: str = "-") -> str:
    return otherwise if value is None else f"{value + 0.0:.4g}"


def _bounds(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return f"[{_short(estimate.low)}, {_short(estimate.high)}]"


def _status(passed: bool | None) -> str:
    return "" if passed is None else "PASS" if passed else "FAIL"
