"""Comparisons in plain words: for the terminal, a pull request and a CI system's test report."""

from evalcore.gates import Gate
from evalcore.tables import Table, printable
from robometrics.comparison.default_gate import gate_failures, gated_metrics
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.results import EvaluationResult

PROGRAM = "robometrics"


def as_gate(paired: PairedResult, *notes: str) -> Gate:
    return Gate(paired.checks, notes=[_method(paired), *_improvements(paired), *notes])


def advice(paired: PairedResult) -> str:
    """What a sequential test says to do next."""
    if paired.stop is None:
        return ""
    return "Stop: the trials so far decide it." if paired.stop else "Go on: run more trials."


def regression_table(paired: PairedResult) -> Table:
    rows = [
        [r.metric, r.sample, *map(_short, (r.baseline, r.candidate, r.worsening))]
        for r in paired.regressions
    ]
    return Table(["metric", "sample", "A", "B", "worsening"], rows, right=(2, 3, 4))


def render_text(paired: PairedResult) -> str:
    """The comparison as `robometrics compare` prints it, with the answer last."""
    parts = [f"{as_gate(paired).text()}\n{printable(advice(paired))}".rstrip()]
    if paired.regressions:
        parts.insert(0, f"Samples that worsened most:\n{regression_table(paired).text()}")
    return "\n\n".join(parts)


def render_markdown(paired: PairedResult) -> str:
    """The comparison as a pull-request comment: the answer first, and details folded away."""
    notes = [advice(paired), *(f"Warning: {warning}." for warning in paired.warnings)]
    comment = as_gate(paired, *filter(None, notes)).markdown(PROGRAM)
    if not paired.regressions:
        return comment
    table = regression_table(paired).markdown()
    summary = "<summary>Samples that worsened most</summary>"
    return f"{comment}\n\n<details>{summary}\n\n{table}\n\n</details>"


def render_junit(paired: PairedResult) -> str:
    """One test case per gated check. An undecided one is skipped, unless that fails it."""
    return as_gate(paired).junit(PROGRAM)


def render_plain_junit(a: EvaluationResult, b: EvaluationResult) -> str:
    """One test case per metric that the default gate covers."""
    failures = {name: (reason,) for name, reason in gate_failures(a, b).items()}
    checks = [
        Check(
            metric=name, gated=True, outcome=Outcome.NOT_COMPARED, failures=failures.get(name, ())
        )
        for name in gated_metrics(a, b)
    ]
    return Gate(checks).junit(PROGRAM)


def _method(paired: PairedResult) -> str:
    if paired.paired_by == "sequence":
        return f"{paired.sample_count} runs in all, compared sequence by sequence."
    grouped = paired.unit_count < paired.sample_count
    counted = f"{paired.sample_count} {'sample' if grouped else paired.unit}s"
    how = " in all, not paired" if paired.paired_by == "none" else f", paired by {paired.paired_by}"
    units = f"The {paired.unit_count} {paired.unit}s are" if grouped else "Each is"
    weights = ", and have equal weight" if paired.weigh == "groups" else ""
    return f"{counted}{how}. {units} treated as independent{weights * grouped}."


def _improvements(paired: PairedResult) -> list[str]:
    return [
        f"{check.title}: on a random task, a training run of B beats one of A with a "
        f"probability of {check.probability_of_improvement:.3f}."
        for check in paired.checks
        if check.probability_of_improvement is not None
    ]


def _short(value: float | None) -> str:
    return "inf" if value is None else f"{value + 0.0:.4g}"
