"""Self-contained HTML pages for one result and for a comparison of two."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalcore.storage import write_text
from evalcore.tables import Table, printable
from robometrics._version import __version__
from robometrics.comparison.default_gate import gate_cautions, gate_failures, gated_metrics
from robometrics.comparison.records import PairedResult
from robometrics.io.dataset import Dataset
from robometrics.io.files import PathLike, read_json
from robometrics.pooling.intervals import result_intervals
from robometrics.reporting import tables, verdicts
from robometrics.results import ComparisonResult, EvaluationResult
from robometrics.results.comparison import compare_metrics
from robometrics.results.encoding import number, plain

_MOST_TRACKS = 24


def write_html_report(
    result_path: PathLike,
    output_path: PathLike,
    *,
    truth: Dataset | None = None,
    predicted: Dataset | None = None,
    worst: int = 6,
) -> Path:
    """Render a result file with `render_html_report`, and return the path written."""
    result = EvaluationResult.load(result_path)
    page = render_html_report(
        result, raw_payload=read_json(result_path), truth=truth, predicted=predicted, worst=worst
    )
    write_text(output_path, page)
    return Path(output_path)


def render_html_report(
    result: EvaluationResult,
    *,
    raw_payload: Mapping[str, Any] | None = None,
    truth: Dataset | None = None,
    predicted: Dataset | None = None,
    worst: int = 6,
) -> str:
    """One page of scores, intervals, per-sample values, the worst samples and metadata.

    Args:
        raw_payload: The decoded file, whose `baseline_comparison` is shown if it has one.
        truth: With `predicted`, the data that was scored, to draw the `worst` samples.
    """
    from robometrics.reporting import galleries  # loads matplotlib

    intervals = result_intervals(result)
    worst_table = galleries.worst_samples(result, worst)
    tracks = []
    if truth is not None:
        captions = {"0": "The trajectory"} if result.samples is None else {}
        if worst_table is not None:
            metric = worst_table.header[1]
            captions = {
                str(name): f"{name}: {metric} {value}" for name, value, *_ in worst_table.rows
            }
        predictions = {} if predicted is None else {"prediction": predicted}
        tracks = list(galleries.sample_tracks(result, captions, truth, predictions))
    baseline = {**result.metadata, **(raw_payload or {})}.get("baseline_comparison")
    return _render(
        "result.html",
        summary=result.summary(),
        matching=verdicts.match_summary(result),
        scores=tables.score_table(result, intervals, explained=True),
        interval_note=tables.interval_note(intervals),
        errors=[f"{metric.name}: {metric.error}" for metric in result.results if metric.error],
        pictures=[*galleries.distributions(result), *galleries.pose_pictures(result)],
        worst=worst_table,
        tracks=tracks,
        baseline=None if baseline is None else _stored_comparison(baseline),
        metadata=_facts(_run_metadata(result)),
    )


def render_comparison_report(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    paired: PairedResult | None = None,
    *,
    truth: Dataset | None = None,
    predicted: Mapping[str, Dataset] | None = None,
) -> str:
    """One page of a gate's verdict, with intervals and per-sample differences if it is paired.

    Args:
        paired: What `compare_paired` returned for these results; None for the default rule.
        truth: The ground truth, to draw the samples that regressed most.
        predicted: The predictions to draw with it, under `baseline` and `candidate`.
    """
    if paired is None:
        content = _plain_content(baseline, candidate)
    else:
        content = _paired_content(baseline, candidate, paired, truth, predicted or {})
    sides = {"Baseline": baseline, "Candidate": candidate}
    return _render(
        "comparison.html",
        sides={name: _side(result) for name, result in sides.items()},
        **content,
    )


def _plain_content(baseline: EvaluationResult, candidate: EvaluationResult) -> dict[str, Any]:
    failures, gated = gate_failures(baseline, candidate), gated_metrics(baseline, candidate)
    comparison = ComparisonResult(compare_metrics(baseline, candidate))
    return {
        "passed": not failures,
        "headline": f"{'FAIL' if failures else 'PASS'}: {len(failures)} of {len(gated)} "
        "gated metrics failed.",
        "findings": [f"{name}: {reason}." for name, reason in failures.items()],
        "notes": [*baseline.mismatches(candidate), *gate_cautions(baseline, candidate)],
        "checks": tables.plain_table(comparison, gated, failures),
        "method": "B must win or tie each metric with a threshold. Noise is not considered.",
        "pictures": [],
        "regressions": None,
    }


def _paired_content(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    paired: PairedResult,
    truth: Dataset | None,
    predicted: Mapping[str, Dataset],
) -> dict[str, Any]:
    from robometrics.reporting import galleries  # loads matplotlib

    regressions = tables.regression_table(paired)
    captions: dict[str, str] = {}
    for metric, sample, before, after, _ in regressions.rows:
        if len(captions) < _MOST_TRACKS:
            captions.setdefault(str(sample), f"{sample}: {metric} went from {before} to {after}")
    named = baseline if baseline.samples and baseline.samples.ids else candidate
    return {
        "passed": paired.passed,
        "headline": verdicts.headline(paired),
        "findings": list(verdicts.findings(paired)),
        "notes": paired.notes,
        "checks": tables.paired_table(paired),
        "method": verdicts.method(paired),
        "pictures": list(galleries.differences(baseline, candidate, paired)),
        "regressions": regressions if regressions.rows else None,
        "tracks": list(galleries.sample_tracks(named, captions, truth, predicted)) if truth else [],
    }


def _side(result: EvaluationResult) -> dict[str, Any]:
    intervals = result_intervals(result)
    return {
        "scores": tables.score_table(result, intervals, explained=True),
        "interval_note": tables.interval_note(intervals),
        "metadata": _facts(_run_metadata(result)),
    }


def _run_metadata(result: EvaluationResult) -> dict[str, Any]:
    """Without the labels of every sample, and with provenance spread over several rows."""
    facts = {k: v for k, v in result.metadata.items() if k != "baseline_comparison"}
    if result.samples is not None:
        facts.pop("samples", None)
    if result.provenance is not None:
        facts |= {f"provenance.{key}": value for key, value in facts.pop("provenance").items()}
    return facts


def _stored_comparison(stored: object) -> Table:
    """What `ComparisonResult.to_dict` wrote, a row a metric; anything else as it is."""
    rows = stored.get("comparisons") if isinstance(stored, Mapping) else None
    if not (isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows)):
        return _facts(stored)
    keys = ("name", "value_a", "value_b", "delta", "winner")
    values = ([row.get(key) for key in keys] for row in rows)
    cells = [[number(v) if isinstance(v, float | None) else str(v) for v in row] for row in values]
    return Table(["Metric", "A", "B", "Delta", "Winner"], cells, right=(1, 2, 3))


def _facts(value: object) -> Table:
    items = value.items() if isinstance(value, Mapping) else [("value", value)]
    rows = [
        [str(key), item if isinstance(item, str) else json.dumps(plain(item), ensure_ascii=False)]
        for key, item in items
    ]
    return Table(["Key", "Value"], rows)


def _render(template: str, **content: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("robometrics.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(version=__version__, **content)
