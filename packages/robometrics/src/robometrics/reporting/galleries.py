"""Choosing what a report draws, and captioning it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.tables import Table
from robometrics.comparison.pairing import pair_results
from robometrics.comparison.records import Outcome, PairedResult
from robometrics.datasets import pair_samples
from robometrics.errors import InputError
from robometrics.io.dataset import Dataset, step_mask
from robometrics.reporting import figures
from robometrics.reporting.tables import outcome_words
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import number
from robometrics.results.evaluation import sample_array
from robometrics.schemas.arrays import Floats, Mask, as_floats, as_path

_LARGEST_DRAWN = 1e150  # matplotlib's own arithmetic overflows not far beyond


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str


def distributions(result: EvaluationResult) -> Iterator[Picture]:
    for metric in per_sample_metrics(result):
        values = _drawable(sample_array(result, metric.name))
        if len(values):
            source = figures.distribution(values, float(values.mean()), metric.threshold)
            yield Picture(
                source, f"{_with_unit(metric.name, metric.unit)} on {len(values)} samples"
            )


def pose_pictures(result: EvaluationResult) -> Iterator[Picture]:
    for metric in result.results:
        sketch = metric.metadata.get("sketch")
        if isinstance(sketch, Mapping) and "odometry" in result.metadata:
            truth, estimate = (as_path(sketch.get(key), key) for key in ("reference", "estimate"))
            errors = as_floats(metric.metadata.get("pose_errors"), "pose_errors")
            caption = "The matched poses after alignment. The ring marks the start."
            yield Picture(figures.tracks(truth, {"estimate": estimate}), caption)
            caption = _with_unit("Error along the trajectory", metric.unit)
            yield Picture(figures.error_series(_drawable(errors), metric.value), caption)


def differences(
    baseline: EvaluationResult, candidate: EvaluationResult, paired: PairedResult
) -> Iterator[Picture]:
    pairing = pair_results(baseline, candidate)
    for check in paired.checks:
        if check.slice or check.of_infinities or check.outcome is Outcome.NOT_COMPARED:
            continue
        worsening = _drawable(pairing.values(check.metric).worsening)
        if len(worsening):
            better, worse = int((worsening < 0).sum()), int((worsening > 0).sum())
            caption = (
                f"{_with_unit(check.metric, check.unit)}: {outcome_words(check.outcome)}. {better} "
                f"samples improved, {worse} worsened, {len(worsening) - better - worse} unchanged."
                + (" The dashed line is the tolerance." if check.gated else "")
            )
            yield Picture(figures.differences(worsening, check), caption)


def per_sample_metrics(result: EvaluationResult) -> list[MetricResult]:
    return [m for m in result.results if "values" in m.metadata] if result.samples else []


def worst_samples(result: EvaluationResult, count: int) -> Table | None:
    """Failed samples, then the worst, on the first metric with a threshold or else the first."""
    metrics, samples = per_sample_metrics(result), result.samples
    if not metrics or samples is None or count < 1:
        return None
    metrics.sort(key=lambda metric: metric.threshold is None)
    columns = [result.sample_values(metric.name) for metric in metrics]
    badness = np.array(columns[0]) * (-1 if metrics[0].higher_is_better else 1)
    errors = result.sample_errors(metrics[0].name)
    badness[list(errors)] = np.inf
    rows = [
        [samples.name(row), *(number(column[row]) for column in columns), errors.get(row, "")]
        for row in np.argsort(-badness, kind="stable")[:count].tolist()
    ]
    header = ["Sample", *(metric.name for metric in metrics), "Error"]
    return Table(header, rows, right=range(1, len(metrics) + 1)).without_empty_columns()


def sample_tracks(
    result: EvaluationResult,
    captions: Mapping[str, str],
    truth: Dataset,
    predictions: Mapping[str, Dataset],
) -> Iterator[Picture]:
    """Draw the samples that `captions` names, from the files that `result` was made from."""
    position = _positions(result, truth)
    paired = {name: pair_samples(dataset, truth) for name, dataset in predictions.items()}
    for sample, caption in captions.items():
        at = position[sample]
        steps = step_mask(truth, at) != 0
        others = {
            name: _valid_steps(predictions[name].trajectories[row], steps)
            for name, rows in paired.items()
            if (row := rows[at]) is not None
        }
        observed = None if truth.observed is None else truth.observed[at]
        if steps.any():
            yield Picture(figures.tracks(truth.trajectories[at][steps], others, observed), caption)


def _positions(result: EvaluationResult, truth: Dataset) -> dict[str, int]:
    samples = result.samples
    names = ["0"] if samples is None else [samples.name(row) for row in range(samples.count)]
    own: Sequence[str] = truth.ids if truth.ids and samples and samples.ids else names
    if len(truth) != len(names) or set(own) != set(names):
        raise InputError(f"{truth.name}: its samples are not those that the result scored")
    return {name: row for row, name in enumerate(own)}


def _valid_steps(paths: Floats, steps: Mask) -> Floats:
    return paths[..., steps, :] if paths.shape[-2] == len(steps) else paths


def _drawable(values: Floats) -> Floats:
    return values[np.abs(values) < _LARGEST_DRAWN]


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
