"""Self-contained HTML pages for one result and for a comparison of two."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from evalcore.gates import Gate
from evalcore.schemas import Estimate
from evalcore.storage import write_text
from evalcore.tables import Table, printable
from robometrics._version import __version__
from robometrics.comparison import default_gate
from robometrics.comparison.pairing import pairing_of
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.io.dataset import Dataset
from robometrics.io.files import PathLike, read_json
from robometrics.pooling.intervals import result_intervals
from robometrics.pooling.values import unit_warnings
from robometrics.reporting import cases, tables, verdicts
from robometrics.results import ComparisonResult, EvaluationResult, MetricResult
from robometrics.results.comparison import compare_metrics
from robometrics.results.encoding import number, plain

_MOST_TRACKS = 24
_MOST_SENTENCES = 6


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
    """One page with the answer, pictures, the scores and every sample.

    Args:
        raw_payload: The decoded file, whose `baseline_comparison` is shown if it has one.
        truth: With `predicted`, the data that was scored, to draw the `worst` samples.
    """
    from robometrics.reporting import galleries  # loads matplotlib

    intervals, samples = result_intervals(result), result.samples
    captions, every_case = {"0": "The trajectory"}, None
    if samples and (metrics := cases.per_sample_metrics(result)):
        metric = min(metrics, key=lambda metric: metric.threshold is None)
        values = np.array(result.sample_values(metric.name))
        badness = np.nan_to_num(-values if metric.higher_is_better else values, nan=math.inf)
        every_case = cases.ordered(cases.result_cases(result, _titles(result)), badness)
        label = tables.label_of(result, metric)
        captions = {
            samples.name(row): f"{samples.name(row)}: {label} {_amount(values[row], metric.unit)}"
            for row in np.argsort(-badness, kind="stable")[: max(worst, 0)].tolist()
        }
    predictions = {} if predicted is None else {"prediction": predicted}
    baseline = {**result.metadata, **(raw_payload or {})}.get("baseline_comparison")
    leading = sorted(result.results, key=lambda m: (m.passed is not False, m.threshold is None))
    errors = [f"{metric.name}: {metric.error}" for metric in result.results if metric.error]
    errors += [f"the run {run} failed: {why}" for run, why in cases.run_failures(result).items()]
    return _render(
        "result.html",
        summary=result.summary(),
        sentences=[_score(result, m, intervals.get(m.name)) for m in leading[:_MOST_SENTENCES]],
        notes=[*errors[:_MOST_TRACKS], *unit_warnings(result)],
        tracks=list(galleries.sample_tracks(result, captions, truth, predictions)) if truth else [],
        pictures=list(galleries.result_pictures(result)),
        side=_side(result, intervals),
        cases=_in_page(every_case),
        baseline=None if baseline is None else _stored_comparison(baseline),
    )


def render_comparison_report(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    paired: PairedResult | None = None,
    *,
    truth: Dataset | None = None,
    predicted: Mapping[str, Dataset] | None = None,
) -> str:
    """One page with a gate's answer, pictures, its checks and every sample.

    Args:
        paired: What `compare_paired` or `compare_unpaired` returned; None for the default gate.
        truth: The ground truth, to draw the samples that worsened most.
        predicted: The predictions to draw with it, under `baseline` and `candidate`.
    """
    if paired is None:
        content = _plain_content(baseline, candidate)
    else:
        content = _tested_content(baseline, candidate, paired, truth, predicted or {})
    sides = {"The baseline (A)": baseline, "The candidate (B)": candidate}
    return _render(
        "comparison.html",
        sides={name: _side(result, result_intervals(result)) for name, result in sides.items()},
        **{"pictures": [], "tracks": [], "cases": None} | content,
    )


def _plain_content(baseline: EvaluationResult, candidate: EvaluationResult) -> dict[str, Any]:
    failures = default_gate.gate_failures(baseline, candidate)
    gated = default_gate.gated_metrics(baseline, candidate)
    comparison = ComparisonResult(compare_metrics(baseline, candidate))
    return {
        "passed": not failures,
        "headline": f"{'FAIL' if failures else 'PASS'}: {len(failures)} of {len(gated)} "
        "gated metrics failed.",
        "sentences": [f"{name}: {reason}." for name, reason in failures.items()],
        "notes": [
            *baseline.mismatches(candidate),
            *default_gate.guessed_directions(baseline, candidate, gated),
            *default_gate.gate_cautions(baseline, candidate),
        ],
        "checks": tables.plain_table(comparison, gated, failures),
        "legend": ["B must win or tie each metric with a threshold. Noise is not considered."],
    }


def _tested_content(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    paired: PairedResult,
    truth: Dataset | None,
    predicted: Mapping[str, Dataset],
) -> dict[str, Any]:
    from robometrics.reporting import galleries  # loads matplotlib

    gate, pairing = verdicts.as_gate(paired), pairing_of(baseline, candidate, paired)
    whole = [c for c in paired.checks if c.worsening and not (c.slice or c.of_infinities)]
    every_case = cases.comparison_cases(pairing, _titles(baseline))
    if whole and pairing.rows is not None:
        every_case = cases.ordered(every_case, np.abs(pairing.worsening(whole[0].metric)))
    labels = {check.metric: check.label or check.metric for check in paired.checks}
    captions: dict[str, str] = {}
    for metric, sample, before, after, _ in verdicts.regression_table(paired).rows[:_MOST_TRACKS]:
        change = f"{labels[str(metric)]} went from {before} to {after}"
        captions.setdefault(str(sample), f"{sample}: {change}")
    named = baseline if baseline.samples and baseline.samples.ids else candidate
    failed = [check for check in paired.checks if check.failures]
    passed = [check for check in whole if check.gated and not check.failures]
    checks = gate.table()
    return {
        "passed": paired.passed,
        "headline": f"{gate.headline()} {verdicts.advice(paired)}".rstrip(),
        "sentences": [
            _change(check) for check in [*failed[:_MOST_TRACKS], *passed[:_MOST_SENTENCES]]
        ],
        "notes": paired.warnings,
        "pictures": list(galleries.comparison_pictures(pairing, paired)),
        "tracks": list(galleries.sample_tracks(named, captions, truth, predicted)) if truth else [],
        "checks": checks.columns(dict.fromkeys(["check", "outcome", "gate", *checks.header])),
        "legend": gate.legend(),
        "cases": _in_page(every_case),
    }


def _score(result: EvaluationResult, metric: MetricResult, interval: Estimate | None) -> str:
    parts = [_amount(metric.value, metric.unit)]
    if interval and interval.low is not None and interval.high is not None:
        ends = " to ".join(_amount(end, metric.unit) for end in (interval.low, interval.high))
        parts[0] += f" ({interval.confidence * 100:.4g}% interval: {ends})"
    parts.append(tables.direction_of(metric))
    if metric.threshold is not None:
        verdict = "passes" if metric.passed else "fails"
        parts.append(f"it {verdict} its threshold of {_amount(metric.threshold, metric.unit)}")
    return _capitalised(f"{tables.label_of(result, metric)}: {'; '.join(filter(None, parts))}.")


def _change(check: Check) -> str:
    """One check's figures, and then why it fails, or what would decide it."""
    before, after = (_amount(value, check.unit) for value in (check.baseline, check.candidate))
    direction = "higher" if check.higher_is_better else "lower"
    outcome = {
        Outcome.BETTER: "the candidate is better, beyond noise",
        Outcome.WITHIN_TOLERANCE: "any worsening is within the tolerance",
        Outcome.UNDECIDED: "the data do not decide whether the candidate is worse",
    }
    reasons = "; ".join(check.failures)
    verdict = f"it fails: {reasons}" if reasons else outcome.get(check.outcome, check.outcome.words)
    findings = Gate([replace(check, failures=())]).findings()
    remarks = [finding.removeprefix(f"{check.title}: ") for finding in findings]
    figures = f"{check.title} went from {before} to {after} ({direction} is better)."
    return " ".join(map(_capitalised, [figures, f"{verdict}.", *remarks]))


def _capitalised(sentence: str) -> str:
    """A name such as `sum_reward` keeps its spelling."""
    is_word = sentence.partition(" ")[0].rstrip(":").isalpha()
    return sentence[:1].upper() + sentence[1:] if is_word else sentence


def _amount(value: float | None, unit: str) -> str:
    if value is None or math.isnan(value):
        return "no value"
    return f"{value:.1%}" if unit == "ratio" else f"{value:.4g} {unit}".rstrip()


def _titles(result: EvaluationResult) -> dict[str, str]:
    return {metric.name: tables.title_of(result, metric) for metric in result.results}


def _in_page(table: Table | None) -> Table | None:
    """Six digits are enough on a page, and keep it small."""
    if table is None:
        return None
    rows = [[float(f"{c:.6g}") if isinstance(c, float) else c for c in row] for row in table.rows]
    return Table(table.header, rows)


def _side(result: EvaluationResult, intervals: Mapping[str, Estimate]) -> dict[str, Any]:
    return {
        "scores": tables.score_table(result, intervals, explained=True),
        "notes": [tables.interval_note(intervals), *tables.result_notes(result)],
        "parts": tables.part_table(result),
        "metadata": _facts(_run_metadata(result)),
    }


def _run_metadata(result: EvaluationResult) -> dict[str, Any]:
    """Without what is kept per sample, and with provenance spread over several rows."""
    facts = {k: v for k, v in result.metadata.items() if k not in ("baseline_comparison", "slam")}
    if result.samples is not None:
        facts.pop("samples", None)
    if result.provenance is not None:
        facts |= {f"provenance.{key}": value for key, value in facts.pop("provenance").items()}
    return facts


def _stored_comparison(stored: object) -> Table:
    """What `ComparisonResult.to_dict` wrote, a row per metric; anything else as it is."""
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
