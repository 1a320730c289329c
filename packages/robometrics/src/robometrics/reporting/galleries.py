"""Choosing what a report draws, and captioning it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from robometrics.comparison.pairing import Pairing
from robometrics.comparison.records import Check, PairedResult
from robometrics.datasets import pair_samples
from robometrics.errors import InputError
from robometrics.io.dataset import Dataset, step_mask
from robometrics.pooling.across_tasks import task_cells
from robometrics.pooling.values import sample_noun
from robometrics.reporting import figures, tables
from robometrics.reporting.cases import per_sample_metrics
from robometrics.results import EvaluationResult
from robometrics.results.encoding import expect_list, expect_object
from robometrics.results.evaluation import sample_array
from robometrics.schemas.arrays import Floats, Mask, as_floats, as_path

_MOST_PICTURES = 12
_LARGEST_DRAWN = 1e150  # matplotlib's own arithmetic overflows not far beyond


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str


def result_pictures(result: EvaluationResult) -> Iterator[Picture]:
    yield from _pose_pictures(result)
    yield from _sequence_paths({"runs": result})
    yield from _profiles({"result": result})
    for metric in per_sample_metrics(result)[:_MOST_PICTURES]:
        values = _drawable(sample_array(result, metric.name))
        if len(values) and np.ptp(values):
            noun, direction = sample_noun(result), tables.direction_of(metric)
            title = tables.title_of(result, metric)
            source = figures.distribution(values, metric.value, metric.threshold, noun, title)
            caption = f"{title}: the spread over {len(values)} {noun}s"
            yield Picture(source, "; ".join(filter(None, [caption, direction])) + ".")


def _sequence_paths(results: Mapping[str, EvaluationResult]) -> Iterator[Picture]:
    """For each sequence of a SLAM benchmark, the true path and each side's aligned runs."""
    sketches = {
        side: expect_object(
            expect_object(r.metadata.get("slam", {}), "slam").get("sketches", {}), "sketches"
        )
        for side, r in results.items()
    }
    for sequence, first in next(iter(sketches.values())).items():
        truth = as_path(expect_object(first, sequence).get("reference"), sequence)
        stored = {
            side: expect_object(own.get(sequence, {}), sequence) for side, own in sketches.items()
        }
        runs = {
            side: [as_path(path, sequence) for path in expect_list(own.get("runs", []), "runs")]
            for side, own in stored.items()
        }
        caption = f"{sequence}: the truth and up to ten aligned runs. The ring marks the start."
        yield Picture(figures.tracks(truth, runs), caption)


def _profiles(results: Mapping[str, EvaluationResult]) -> Iterator[Picture]:
    """Performance profiles of the metrics that all these results have across tasks."""
    first = next(iter(results.values()))
    for metric in per_sample_metrics(first)[:_MOST_PICTURES]:
        sides = {
            side: r
            for side, r in results.items()
            if (own := r.get(metric.name)) and "across_tasks" in own.metadata
        }
        cells = {side: list(task_cells(r, metric.name).values()) for side, r in sides.items()}
        if len(cells) == len(results) and all(cells.values()):
            source = figures.profiles(
                {side: _drawable(np.ravel(each)) for side, each in cells.items()}
            )
            caption = "the share of all pairs of a training run and a task that score above a value"
            yield Picture(source, f"{tables.title_of(first, metric)}: {caption}.")


def _pose_pictures(result: EvaluationResult) -> Iterator[Picture]:
    for metric in result.results:
        sketch = metric.metadata.get("sketch")
        if isinstance(sketch, Mapping) and "odometry" in result.metadata:
            truth, estimate = (as_path(sketch.get(key), key) for key in ("reference", "estimate"))
            caption = "The matched poses after alignment. The ring marks the start."
            yield Picture(figures.tracks(truth, {"estimate": [estimate]}), caption)
        if "pose_errors" in metric.metadata:
            errors = as_floats(metric.metadata["pose_errors"], "pose_errors")
            caption = f"The error along the trajectory{metric.unit and f', in {metric.unit}'}."
            yield Picture(figures.error_series(_drawable(errors), metric.value), caption)


def comparison_pictures(pairing: Pairing, paired: PairedResult) -> Iterator[Picture]:
    tested = [check for check in paired.checks if check.worsening and not check.of_infinities]
    for check in [check for check in tested if not check.slice][:_MOST_PICTURES]:
        title = check.title + (f" ({check.unit})" if check.unit not in ("", "ratio") else "")
        is_zero = check.baseline == check.candidate == 0  # such as no failed run on either side
        if check.gated and not is_zero:
            rows = [each for each in tested if each.metric == check.metric]
            yield _interval_picture(title, rows)
        noun = sample_noun(pairing.baseline)
        if pairing.rows is None:
            before, after = (_drawable(side.values) for side in pairing.values(check.metric))
            if len(before) and len(after) and np.ptp(np.append(before, after)):
                counts = f"{len(before)} {noun}s of the baseline, and {len(after)} of the candidate"
                source = figures.two_distributions(before, after, noun, title)
                yield Picture(source, f"{title}: {counts}.")
        elif len(worsening := _drawable(pairing.worsening(check.metric))):
            better, worse = int((worsening < 0).sum()), int((worsening > 0).sum())
            caption = (
                f"{title}: {better} {noun}s improved, {worse} worsened, "
                f"and {len(worsening) - better - worse} did not change."
            )
            yield Picture(figures.differences(worsening, noun), caption)
    sides = {"baseline": pairing.baseline, "candidate": pairing.candidate}
    yield from _sequence_paths(sides)
    yield from _profiles(sides)


def _interval_picture(title: str, checks: Sequence[Check]) -> Picture:
    whole, *slices = checks
    shown = [whole, *sorted(slices, key=lambda check: not check.failures)[:_MOST_PICTURES]]
    caption = f"{title}: how much worse the candidate is, with the interval."
    if len(shown) < len(checks):
        caption += f" {len(checks) - len(shown)} more slices are in the table."
    return Picture(figures.intervals(shown), caption)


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


def _valid_steps(paths: Floats, steps: Mask) -> list[Floats]:
    modes = paths.reshape(-1, *paths.shape[-2:])
    return list(modes[:, steps] if modes.shape[1] == len(steps) else modes)


def _drawable(values: Floats) -> Floats:
    return values[np.abs(values) < _LARGEST_DRAWN]
