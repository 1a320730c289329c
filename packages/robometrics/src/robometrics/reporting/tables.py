"""The tables and sentences about results that both the terminal and the reports show."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from evalcore.schemas import Estimate
from evalcore.tables import Table, interval_text
from robometrics.pooling.across_tasks import FEW_RUNS
from robometrics.pooling.scales import scale_of
from robometrics.pooling.values import sample_noun
from robometrics.results import ComparisonResult, EvaluationResult
from robometrics.results.encoding import expect_list, expect_object, number
from robometrics.results.evaluation import sample_array
from robometrics.results.metric import AVERAGED_OVER, DIRECTION_UNKNOWN, MetricResult


def score_table(
    result: EvaluationResult, intervals: Mapping[str, Estimate], *, explained: bool = False
) -> Table:
    rows = [
        [
            _meaning(result, metric) if explained else metric.name,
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


def label_of(result: EvaluationResult, metric: MetricResult) -> str:
    return scale_of(result, metric).label or metric.name


def title_of(result: EvaluationResult, metric: MetricResult) -> str:
    """The metric in plain words, with its unit."""
    return label_of(result, metric) + (
        f" ({metric.unit})" if metric.unit not in ("", "ratio") else ""
    )


def direction_of(metric: MetricResult) -> str:
    if metric.metadata.get(DIRECTION_UNKNOWN):
        return ""
    return f"{'higher' if metric.higher_is_better else 'lower'} is better"


def _meaning(result: EvaluationResult, metric: MetricResult) -> str:
    return "; ".join(filter(None, [label_of(result, metric), direction_of(metric)]))


def interval_note(intervals: Mapping[str, Estimate]) -> str:
    """What the intervals of a score table rest on, and why any is missing."""
    kinds = dict.fromkeys(
        f"{e.confidence * 100:.4g}%{' bootstrap' * e.method.endswith('bootstrap')}, "
        f"from {e.n_units} independent {e.unit}s"
        for e in intervals.values()
        if e.low is not None
    )
    cautions: dict[str, list[str]] = {}
    for name, interval in intervals.items():
        for warning in interval.warnings:
            cautions.setdefault(warning, []).append(name)
    sentences = [f"Intervals: {'; '.join(kinds)}."] if kinds else []
    return " ".join([*sentences, *(f"{', '.join(n)}: {text}." for text, n in cautions.items())])


def part_table(result: EvaluationResult) -> Table | None:
    """One row per scene with its means, or per sequence with its medians and failures."""
    samples, of_runs = result.samples, "slam" in result.metadata
    label = "sequence" if of_runs else "scene"
    metrics = [metric for metric in result.results if metric.metadata.get(AVERAGED_OVER) == label]
    if samples is None or label not in samples.slices or not metrics:
        return None
    parts, rows = np.array(samples.slices[label]), []
    columns = np.array([sample_array(result, metric.name) for metric in metrics])
    for part in np.unique(parts).tolist():
        own = columns[:, parts == part]
        scored = own[:, np.isfinite(own).all(axis=0)]
        middles = (np.median if of_runs else np.mean)(scored, axis=1) if scored.size else []
        figures = [*map(number, middles)] or ["-"] * len(metrics)
        rows.append([part, own.shape[1], own.shape[1] - scored.shape[1], *figures])
    titles = [f"{'Median' if of_runs else 'Mean'} {metric.name}" for metric in metrics]
    header = [label.title(), f"{sample_noun(result).title()}s", "Failed", *titles]
    return Table(header, rows, right=range(1, len(header)))


def result_notes(result: EvaluationResult) -> list[str]:
    """What was read and matched. Ignored columns have had their warning."""
    facts, notes = result.metadata, []
    notes += [f"Read as {layout}." for layout in expect_list(facts.get("layouts", []), "layouts")]
    for source, roles in expect_object(facts.get("columns", {}), "columns").items():
        listed = (
            f"{role}: {', '.join(map(str, expect_list(roles[role], role)))}"
            for role in ("id", "time", "values", "metrics", "labels", "index")
            if role in expect_object(roles, "columns")
        )
        notes.append(f"Columns of --{source} ({'; '.join(listed)}).")
    averaged = [m for m in result.results if AVERAGED_OVER in m.metadata]
    if averaged:
        part = averaged[0].metadata[AVERAGED_OVER]
        notes.append(f"Each {part} has the same weight in {', '.join(m.name for m in averaged)}.")
    if added := facts.get("added_episodes"):
        notes.append(f"{added} absent episodes were added as failures.")
    return [*notes, _match_summary(result), *_across_tasks(result)]


def _across_tasks(result: EvaluationResult) -> Iterator[str]:
    for metric in result.results:
        match metric.metadata.get("across_tasks"):
            case {"iqm": float(iqm), "iqm_interval": [float(low), float(high)], "runs": int(runs)}:
                caution = f" With fewer than {FEW_RUNS} runs, this interval is too narrow."
                yield (
                    f"{metric.name}: the interquartile mean across tasks is {iqm:.4g} "
                    f"{interval_text(low, high, '.4g')}.{caution * (runs < FEW_RUNS)}"
                )


def _match_summary(result: EvaluationResult) -> str:
    """How many poses or samples found a partner; empty where nothing had to be matched."""
    poses, samples = result.metadata.get("odometry"), result.metadata.get("pairing")
    if isinstance(poses, dict) and result.provenance is not None:
        settings = result.provenance.settings
        relation = f"; relation: {settings['relation']}" if "relation" in settings else ""
        return (
            f"Matched {poses.get('matched')} poses; the reference has {poses.get('ref_poses')} "
            f"and the estimate {poses.get('est_poses')}. "
            f"Alignment: {settings.get('align')}{relation}."
        )
    if isinstance(samples, dict):
        return (
            f"Samples: {samples.get('matched')} matched, {samples.get('missing')} missing, "
            f"{samples.get('extra')} extra."
        )
    return ""


def plain_table(
    comparison: ComparisonResult, gated: Collection[str], failures: Collection[str]
) -> Table:
    rows = [
        [
            row.name,
            "higher" if row.higher_is_better else "lower",
            *map(number, (row.value_a, row.value_b, row.delta)),
            row.winner.upper() if row.winner != "tie" else "tie",
            _status(row.name not in failures if row.name in gated else None),
        ]
        for row in comparison.comparisons
    ]
    return Table(["Metric", "Better", "A", "B", "B - A", "Winner", "Gate"], rows, right=(2, 3, 4))


def _bounds(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return interval_text(estimate.low, estimate.high, ".4g")


def _status(passed: bool | None) -> str:
    return "" if passed is None else "PASS" if passed else "FAIL"
