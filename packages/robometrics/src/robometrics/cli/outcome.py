"""How every scoring command ends: the result is stamped, saved, printed and judged."""

import math
from datetime import UTC, datetime
from pathlib import Path

import typer

from evalcore.tables import printable
from robometrics.cli import console
from robometrics.errors import InputError
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import number


def stored_name(path: Path) -> str:
    """An absolute path would name the user or the machine, so only its last part is kept."""
    return path.name if path.anchor else path.as_posix()


def stamp(result: EvaluationResult, command: str, **inputs: Path | str) -> None:
    """Record how a result was asked for."""
    result.metadata |= {
        "command": command,
        "timestamp": datetime.now(UTC).isoformat(),
        "inputs": {k: stored_name(v) if isinstance(v, Path) else v for k, v in inputs.items()},
    }


def finish(
    result: EvaluationResult,
    output: Path | None,
    *,
    json: bool,
    table: bool = True,
    cases: Path | None = None,
    confidence: float | None = None,
) -> None:
    """Save and print a result, and exit 1 if it failed a threshold."""
    errors = [f"{metric.name}: {metric.error}" for metric in result.results if metric.error]
    if errors and all(metric.error and math.isnan(metric.value) for metric in result.results):
        files = " against ".join(result.metadata["inputs"].values())
        raise InputError(f"{files}: no metric could be scored: {'; '.join(errors)}")
    if result.samples is not None or cases is not None:
        from robometrics.pooling.values import unit_warnings
        from robometrics.reporting.cases import result_cases

        result.metadata["warnings"] = list(unit_warnings(result))
        console.print_warnings(result.metadata["warnings"])
        console.write_output(cases, lambda: result_cases(result).csv())
    if output is not None:
        result.save(output)
    if json:
        console.print_result(result.to_json())
    elif table:
        _print_scores(result, confidence)
    if output is not None:
        console.print_written(output)
    for error in errors:
        console.print_notice(f"warning: {error}")
    for metric in result.results:
        if metric.passed is False:
            console.print_notice(f"failed: {metric.name}: {_failure(metric)}")
    if result.strict_passed is False:
        raise typer.Exit(console.GATE_FAILED)


def _failure(metric: MetricResult) -> str:
    if metric.error:
        return "it is in error, which fails any threshold"
    against = f"{number(metric.value)} against a threshold of {number(metric.threshold)}"
    key, value = ("neg_inf_samples", "-inf") if metric.higher_is_better else ("inf_samples", "inf")
    if infinite := metric.metadata.get(key):
        return f"{len(infinite)} samples are infinite ({value}), and the others give {against}"
    if metric.metadata.get("failed_runs"):
        return f"some runs failed, and the others give {against}; give failed_share a threshold"
    return against


def _print_scores(result: EvaluationResult, confidence: float | None) -> None:
    from robometrics.pooling.intervals import result_intervals
    from robometrics.reporting import tables

    intervals = result_intervals(result, confidence)
    console.print_result(tables.score_table(result, intervals).text())
    if parts := tables.part_table(result):
        console.print_result(f"\n{parts.text()}\n")
    for note in filter(None, [*tables.result_notes(result), tables.interval_note(intervals)]):
        console.print_result(printable(note))
